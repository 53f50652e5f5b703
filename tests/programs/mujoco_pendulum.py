"""A pendulum held up by a controller that replans once, at half a second."""

import time

import mujoco

XML = """
<mujoco model="pendulum">
  <option timestep="0.01"/>
  <worldbody>
    <body>
      <joint name="pivot" axis="0 1 0" damping="0.1"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.5" size="0.02"/>
    </body>
  </worldbody>
  <actuator><motor joint="pivot"/></actuator>
</mujoco>
"""


def control(data, replan):
    time.sleep(0.250 if replan else 0.005)
    data.ctrl[0] = 4 * (1 - data.qpos[0]) - 0.5 * data.qvel[0]


model = mujoco.MjModel.from_xml_string(XML)
data = mujoco.MjData(model)
for tick in range(80):
    control(data, replan=tick == 50)
    mujoco.mj_step(model, data)
print(f"angle {data.qpos[0]:.3f} at {data.time:.2f} s")
