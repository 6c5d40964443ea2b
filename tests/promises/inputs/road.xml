<?xml version="1.0" encoding="UTF-8"?>
<commonRoad commonRoadVersion="2020a" benchmarkID="ZAM_Road-1" timeStepSize="0.1">
  <lanelet id="1">
    <leftBound><point><x>0</x><y>1.75</y></point><point><x>200</x><y>1.75</y></point></leftBound>
    <rightBound><point><x>0</x><y>-1.75</y></point><point><x>200</x><y>-1.75</y></point></rightBound>
    <adjacentLeft ref="2" drivingDir="same"/>
  </lanelet>
  <lanelet id="2">
    <leftBound><point><x>0</x><y>5.25</y></point><point><x>200</x><y>5.25</y></point></leftBound>
    <rightBound><point><x>0</x><y>1.75</y></point><point><x>200</x><y>1.75</y></point></rightBound>
    <adjacentRight ref="1" drivingDir="same"/>
  </lanelet>
</commonRoad>
