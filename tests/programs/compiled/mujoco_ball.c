// Drops a ball twice, for 50 steps each time.
#include <mujoco/mujoco.h>
#include <stdio.h>

int main(void) {
  const char *xml = "<mujoco model='ball'><worldbody><body><freejoint/><geom size='.1'/></body></worldbody></mujoco>";
  mjModel *model = mj_compile(mj_parseXMLString(xml, NULL, NULL, 0), NULL);
  mjData *data = mj_makeData(model);
  for (int episode = 0; episode < 2; episode++) {
    mj_resetData(model, data);
    for (int step = 0; step < 50; step++) mj_step(model, data);
    printf("%.3f s: %.6f m\n", data->time, data->qpos[2]);
  }
  mj_deleteData(data);
}
