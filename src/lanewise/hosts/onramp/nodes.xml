<nodes>
  <node id="start" x="0" y="0"/>
  <node id="ramp" x="250" y="-35"/>
  <node id="join" x="400" y="0"/>
  <node id="drop" x="600" y="0"/>
  <node id="end" x="700" y="0"/>
</nodes>
