<!-- A motorway of two lanes, and a ramp that runs beside it for 200 m. -->
<edges>
  <edge id="before" from="start" to="join" numLanes="2" speed="30" priority="2"/>
  <edge id="ramp" from="ramp" to="join" numLanes="1" speed="30" priority="1"
        shape="250,-35 280,-24 310,-15.5 340,-9.8 370,-6.9 385,-6.4 400,-6.4"/>
  <edge id="beside" from="join" to="drop" numLanes="3" speed="30" priority="2"/>
  <edge id="after" from="drop" to="end" numLanes="2" speed="30" priority="2"/>
</edges>
