<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="c" rng-seed="518907899" xml-format-version="3" catch2-version="3.16.0" filters="&quot;Other&quot;">
  <TestCase name="Other" filename="c.cc" line="10">
    <BenchmarkResults name="fib 10" samples="5" resamples="100" iterations="314" clockResolution="91.0651" estimatedDuration="455300">
      <!-- All values in nano seconds -->
      <mean value="339.731" lowerBound="319.445" upperBound="396.95" ci="0.95"/>
      <standardDeviation value="37.248" lowerBound="2.44892" upperBound="48.7823" ci="0.95"/>
      <outliers variance="0.189601" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
    </BenchmarkResults>
    <BenchmarkResults name="throws">
      <failed message="Unknown exception"/>
    </BenchmarkResults>
    <Exception filename="c.cc" line="10">
      Unknown exception
    </Exception>
    <OverallResult success="false" skips="0"/>
  </TestCase>
  <OverallResults successes="0" failures="1" expectedFailures="0" skips="0"/>
  <OverallResultsCases successes="0" failures="1" expectedFailures="0" skips="0"/>
</Catch2TestRun>
