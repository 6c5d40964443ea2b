<connections>
  <connection from="ramp" to="beside" fromLane="0" toLane="0"/>
  <connection from="before" to="beside" fromLane="0" toLane="1"/>
  <connection from="before" to="beside" fromLane="1" toLane="2"/>
  <connection from="beside" to="after" fromLane="1" toLane="0"/>
  <connection from="beside" to="after" fromLane="2" toLane="1"/>
</connections>
