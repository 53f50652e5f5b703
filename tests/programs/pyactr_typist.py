"""An ACT-R model that types three letters."""

import pyactr

WORD = "cat"

model = pyactr.ACTRModel()
pyactr.chunktype("typing", "position")
model.goal.add(pyactr.chunkstring(string="isa typing position p0"))

for index, letter in enumerate(WORD):
    model.productionstring(
        name=f"type {letter}",
        string=f"""
        =g>
        isa typing
        position p{index}
        ?manual>
        state free
        ==>
        =g>
        isa typing
        position p{index + 1}
        +manual>
        isa _manual
        cmd press_key
        key {letter}
    """,
    )

model.simulation(gui=False).run(max_time=3)
