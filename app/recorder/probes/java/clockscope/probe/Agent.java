package clockscope.probe;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;

/** Wraps a few methods of CommonReality and jACT-R as they are loaded. In any other program it does nothing. */
public final class Agent implements ClassFileTransformer {
    public static void premain(String options, Instrumentation instrumentation) {
        try {
            if (System.getenv("CLOCKSCOPE_RECORDER") != null) {
                instrumentation.addTransformer(new Agent());
            }
        } catch (RuntimeException refused) {
            // An exception here would end the program.
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (name == null || !name.startsWith("org/commonreality/") && !name.startsWith("org/jactr/")) {
            return null;
        }
        String[] methods = Hooks.methodsOf(name);
        if (methods.length == 0) {
            return null;
        }
        try {
            if (Class.forName(Hooks.class.getName(), false, loader) == Hooks.class) {
                return new ClassFile(bytes).withWrapped(methods);
            }
        } catch (ClassNotFoundException hidden) {
            Hooks.tell("CommonReality was not recorded, since its class loader hides the class path, as OSGi's do."
                    + " Put its jars on the class path.");
        } catch (Exception unknown) {
            Hooks.tell(name.replace('/', '.') + " was not recorded, since its class file is of an unknown form.");
        }
        return null;
    }
}
