package clockscope.probe;

import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;

/** What the wrapped methods call. After any failure it steps aside for good, and the program goes on. */
public final class Hooks {
    /** Guards the stream, the participants and the movements. */
    static final Object LOCK = new Object();

    private static Stream stream;
    private static Participants participants;
    private static Movements movements;
    private static String lastNotice;
    private static volatile boolean hasSteppedAside;

    interface Action {
        void run() throws Exception;
    }

    private Hooks() {}

    static String[] methodsOf(String type) {
        switch (type) {
            case "org/commonreality/time/impl/BasicClock":
                return new String[] {"waitForTime", "waitForChange"};
            case "org/commonreality/time/impl/BasicClock$BasicAuthoritativeClock":
            case "org/commonreality/time/impl/NetworkedClock$NetworkedAuthoritativeClock":
            case "org/commonreality/time/impl/OwnedClock$OwnedAuthoritativeClock":
                return new String[] {"requestAndWaitForTime", "requestAndWaitForChange", "addOwner", "removeOwner"};
            case "org/commonreality/participant/impl/ThinParticipant":
                return new String[] {"setClock", "stop"};
            case "org/jactr/core/runtime/DefaultModelRunner":
                return new String[] {"shutDown"};
            case "org/jactr/core/module/procedural/six/DefaultProceduralModule6":
                return new String[] {"fireProduction"};
            case "org/jactr/modules/pm/motor/managers/Movement":
                return new String[] {"setTimingInfo", "setState"};
            case "org/jactr/modules/pm/motor/managers/MotorCommandManager":
                return new String[] {"commandAccepted", "commandRejected", "commandRunning"};
            default:
                return new String[0];
        }
    }

    /** What it returns is given to {@link #after}. The program is asked for nothing while we hold our lock. */
    public static Object before(String method, Object self, Object argument, double time) {
        Object[] wait = {null};
        carefully(() -> {
            open();
            switch (method) {
                case "requestAndWaitForTime":
                case "requestAndWaitForChange":
                    wait[0] = participants.request(self, argument, method.endsWith("Time") ? time : Double.NaN);
                    break;
                case "waitForTime":
                case "waitForChange":
                    wait[0] = participants.follow(self, method.endsWith("Time") ? time : Double.NaN);
                    break;
                case "addOwner":
                    participants.addOwner(argument);
                    break;
                case "removeOwner":
                    participants.removeOwner(argument);
                    break;
                case "setClock":
                    participants.setClock(self, argument);
                    break;
                case "stop":
                    participants.leave(get(self, "getClock"));
                    break;
                case "shutDown":
                    participants.leaveThisThread();
                    break;
                case "fireProduction":
                    participants.event((String) get(argument, "getProduction", "getSymbolicProduction", "getName"));
                    break;
                case "setTimingInfo":
                    movements.plan(self, (double[]) argument, participants.ofThisThread());
                    break;
                case "setState":
                    movements.enter(self, argument.toString());
                    break;
                default:
                    movements.answer(get(argument, "getIdentifier"), method);
            }
        });
        return wait[0];
    }

    public static CompletableFuture<Double> after(Object wait, CompletableFuture<Double> future) {
        return wait == null || future == null ? future : ((Wait) wait).endingWith(future);
    }

    static void carefully(Action action) {
        try {
            if (!hasSteppedAside) {
                action.run();
            }
        } catch (Exception | LinkageError problem) {
            hasSteppedAside = true;
            if (stream != null) {
                tell("The rest of the Java program's run was not recorded: " + problem);
            }
        }
    }

    static void tell(String notice) {
        try {
            synchronized (LOCK) {
                open();
                if (!notice.equals(lastNotice)) {
                    stream.note("notice", "text", lastNotice = notice);
                }
            }
        } catch (Exception nobodyToTell) {
            hasSteppedAside = true;
        }
    }

    private static void open() throws Exception {
        synchronized (LOCK) {
            if (stream == null) {
                stream = new Stream();
                movements = new Movements(stream);
                participants = new Participants(stream, movements);
            }
        }
    }

    /** Calls one getter after another, since the probe is built without the libraries. */
    static Object get(Object object, String... getters) throws ReflectiveOperationException {
        for (int index = 0; index < getters.length && object != null; index++) {
            Method getter = object.getClass().getMethod(getters[index]);
            getter.setAccessible(true);
            object = getter.invoke(object);
        }
        return object;
    }
}
