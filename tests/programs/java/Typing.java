import org.commonreality.time.impl.OwnedClock;
import org.jactr.modules.pm.motor.managers.MotorCommandManager;
import org.jactr.modules.pm.motor.managers.Movement;

/**
 * A model plans 100 ms to prepare a movement, and has the answer only at 200 ms. It blocks for its grants, and the
 * keyboard takes its own in callbacks. With `owned`, the clock waits for the model alone.
 */
public class Typing {
    static final OwnedClock.OwnedAuthoritativeClock CLOCK = new OwnedClock().new OwnedAuthoritativeClock();

    static void tick(int tenths) {
        if (tenths > 3) {
            CLOCK.removeOwner("keyboard");
        } else {
            CLOCK.requestAndWaitForTime(tenths / 10.0, "keyboard").thenRun(() -> tick(tenths + 1));
        }
    }

    public static void main(String[] arguments) throws Exception {
        CLOCK.addOwner("typist");
        if (arguments.length == 0) CLOCK.addOwner("keyboard");
        tick(1);
        Movement punch = new Movement();
        for (int cycle = 0; cycle <= 8; cycle++) {
            System.out.println(CLOCK.requestAndWaitForTime(cycle / 20.0, "typist").get());
            if (cycle == 0) punch.setTimingInfo(new double[] {0, 0.1});
            if (cycle == 4) {
                new MotorCommandManager().commandAccepted(punch);
                punch.setState("PREPARED", true);
            }
            Thread.sleep(20);
        }
        System.out.println(CLOCK.removeOwner("typist"));
    }
}
