"""Episodes of a falling ball, in a pool of processes that is dismissed by a signal."""

import multiprocessing

from mujoco import MjData, MjModel, mj_resetData, mj_step

XML = '<mujoco model="ball"><worldbody><body><freejoint/><geom size="0.1"/></body></worldbody></mujoco>'


def episodes(count):
    model = MjModel.from_xml_string(XML)
    data = MjData(model)
    for _ in range(count):
        mj_resetData(model, data)
        for _ in range(10):
            mj_step(model, data, nstep=5)
    return round(data.qpos[2], 4)


if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print(pool.map(episodes, [3]))
