//! How `--step` tells the time.

use super::{Recorded, folder_with, record};
use crate::support::*;

/// Twenty calls of a method with these parameters and arguments. `self.clock` goes up by ten minutes in each.
fn stepped(parameters: &str, arguments: &str, expression: &str, code: i32) -> Option<Recorded> {
    let folder = folder_with("step_styles.py", &[])?;
    let class = format!("class Kiln:\n    clock = 0\n    def step(self, {parameters}): self.clock += 600\n");
    folder.write("kiln.py", format!("{class}kiln = Kiln()\nfor i in range(20): kiln.step({arguments})\n"));
    Some(record(&folder, &format!("--step kiln:Kiln.step{expression} -- python3 kiln.py"), code))
}

#[test]
fn an_argument_is_the_time_only_if_its_name_leaves_no_doubt() {
    for (parameters, arguments, expression, end_ms, says) in [
        ("u, dt", "7 - i % 3, dt=0.1", "", 2_000, "adds up the argument `dt`"),
        ("dt, t", "0.1, i * 0.1", "", 2_000, "from the argument `t`"),
        ("dt=0.5", "", "", 10_000, "adds up the argument `dt`"),
        ("until", "i + 1", "", 20_000, "from the argument `until`"),
        ("valve", "5 - i % 2", "", 20_000, "counts steps"),
        ("time_step", "i", "", 20_000, "counts steps"),
        ("t", "'noon'", "", 20_000, "counts steps"),
        ("", "", "@self.clock", 12_000_000, "from `self.clock`"),
        ("tick", "i", "@tick/100", 190, "from `tick/100`"),
    ] {
        let Some(recorded) = stepped(parameters, arguments, expression, 0) else { return };
        assert_eq!((recorded.steps("Kiln"), &recorded.report["sim_ns"]), (20, &(end_ms * MS).into()), "{parameters}");
        assert_says(recorded.report["notices"][0].as_str().unwrap(), &[says]);
        recorded.assert_healthy();
    }
}

#[test]
fn time_that_starts_again_is_an_episode_and_other_steps_back_are_jumps() {
    let Some(episodes) = stepped("t", "i % 5", "", 0) else { return };
    episodes.assert_healthy_but_for(&["Time started again"]);
    stepped("t", "i if i < 12 else i - 6", "", 0).unwrap().assert_blames("clock-jump", "Kiln");
}

#[test]
fn an_expression_that_fails_is_an_error_that_says_why() {
    for (expression, why) in
        [("@self.clok", "no attribute 'clok'"), ("@self", "gives a Kiln"), ("@1+", "invalid syntax")]
    {
        let Some(folder) = folder_with("step_styles.py", &[]) else { return };
        folder.write("kiln.py", "class Kiln:\n    def step(self): print('fired')\nKiln().step()");
        let (out, said) = folder.run(&format!("record --step kiln:Kiln.step{expression} -- python3 kiln.py"), 2);
        assert_eq!(out, "fired\n");
        assert_says(&said, &[why]);
    }
}

#[test]
fn many_instances_keep_one_time() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("cars.py", "class Car:\n    def step(self, dt): pass\ncars = [Car() for _ in range(150)]\nfor _ in range(100):\n    for car in cars: car.step(0.1)");
    let recorded = record(&folder, "--step cars:Car.step -- python3 cars.py", 0);
    assert_eq!((recorded.steps("Car #150"), &recorded.report["sim_ns"]), (100, &(10_000 * MS).into()));
}
