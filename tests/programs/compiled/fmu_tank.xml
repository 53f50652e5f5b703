<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="tank" guid="tank">
  <ModelVariables>
    <!-- <ScalarVariable name="old" valueReference="0" causality="input"><Real/></ScalarVariable> -->
    <ScalarVariable name="valves" valueReference="0"><Integer/></ScalarVariable>
    <ScalarVariable name="pipe.flow" valueReference="0"><Real/></ScalarVariable>
    <ScalarVariable description="name='x' > 0" name='inflow' valueReference="0" causality="input">
      <Real start="0"/>
    </ScalarVariable>
    <ScalarVariable name="level" valueReference="1" causality="output"><Real/></ScalarVariable>
  </ModelVariables>
</fmiModelDescription>
