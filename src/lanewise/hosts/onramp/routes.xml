<!-- SUMO's default cars and drivers, at random times: about 1,450 an hour in each lane. -->
<routes>
  <route id="through" edges="before beside after"/>
  <route id="joining" edges="ramp beside after"/>
  <flow id="right" route="through" end="120" period="exp(0.4)" departLane="0" departSpeed="avg"/>
  <flow id="left" route="through" end="120" period="exp(0.4)" departLane="1" departSpeed="avg"/>
  <vehicle id="ego" route="joining" depart="60" departSpeed="15"/>
</routes>
