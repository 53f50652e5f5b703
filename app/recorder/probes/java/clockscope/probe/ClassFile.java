package clockscope.probe;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Wraps methods in a class file, as chapter 4 of the Java Virtual Machine Specification lays one out.
 *
 * <p>A method is renamed, and a new one with its name calls {@link Hooks} and then it. The new one has no branches and
 * the old code is not touched, so this needs no library that must keep up with each release of Java.
 */
final class ClassFile {
    private static final String HOOKS = "clockscope/probe/Hooks";
    private static final String FUTURE = "java/util/concurrent/CompletableFuture";
    private static final Pattern TYPE = Pattern.compile("\\[*(L[^;]+;|[BCDFIJSZ])");
    private static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7, STRING = 8, METHOD = 10, NAME_AND_TYPE = 12;
    /** The length of a constant after its tag, by the tag. */
    private static final int[] LENGTHS = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    private static final int VISIBILITY = 0x7, PRIVATE = 0x2, FINAL = 0x10, SYNTHETIC = 0x1000;
    /** Static, a bridge, native or abstract. */
    private static final int CANNOT_BE_WRAPPED = 0x8 | 0x40 | 0x100 | 0x400;
    private static final int ACONST_NULL = 1, DCONST_0 = 14, LDC_W = 19, ILOAD = 21, DLOAD = 24, ALOAD = 25, ALOAD_0 = 42;
    private static final int POP = 87, IRETURN = 172, RETURN = 177, INVOKESPECIAL = 183, INVOKESTATIC = 184;

    private final byte[] bytes;
    private final ByteBuffer in;
    private final String[] texts;
    private final Bytes addedConstants = new Bytes();
    private int constants;

    private static final class Bytes extends DataOutputStream {
        Bytes() {
            super(new ByteArrayOutputStream());
        }

        Bytes bytes(int... numbers) throws IOException {
            for (int number : numbers) {
                writeByte(number);
            }
            return this;
        }

        Bytes shorts(int... numbers) throws IOException {
            for (int number : numbers) {
                writeShort(number);
            }
            return this;
        }

        byte[] toArray() {
            return ((ByteArrayOutputStream) out).toByteArray();
        }
    }

    ClassFile(byte[] bytes) throws IOException {
        this.bytes = bytes;
        in = ByteBuffer.wrap(bytes);
        skip(8);
        constants = in.getChar();
        texts = new String[constants];
        for (int index = 1; index < constants; index++) {
            int tag = in.get();
            if (tag == UTF8) {
                texts[index] = new DataInputStream(new ByteArrayInputStream(bytes, in.position(), in.remaining())).readUTF();
            }
            skip(tag == UTF8 ? in.getChar() : LENGTHS[tag]);
            index += tag == LONG || tag == DOUBLE ? 1 : 0;
        }
    }

    byte[] withWrapped(String... names) throws IOException {
        int endOfConstants = in.position();
        skip(2);
        int self = in.getChar();
        skip(2);
        skip(2 * in.getChar());
        for (int fields = in.getChar(); fields > 0; fields--) {
            skip(6);
            skipAttributes();
        }
        int endOfFields = in.position();
        int count = in.getChar();
        Bytes methods = new Bytes();
        for (int left = count; left > 0; left--) {
            int flags = in.getChar(), name = in.getChar(), type = in.getChar(), attributes = in.position();
            skipAttributes();
            if ((flags & CANNOT_BE_WRAPPED) == 0 && Arrays.asList(names).contains(texts[name])) {
                int renamed = text(texts[name] + "$recorded");
                methods.shorts(flags & (VISIBILITY | FINAL), name, type, 1);
                writeCode(methods, name, texts[type], constant(METHOD, self, constant(NAME_AND_TYPE, renamed, type)));
                flags = flags & ~VISIBILITY | PRIVATE | SYNTHETIC;
                name = renamed;
                count++;
            }
            methods.shorts(flags, name, type).write(bytes, attributes, in.position() - attributes);
        }
        Bytes out = new Bytes();
        out.write(bytes, 0, 8);
        out.shorts(constants).write(bytes, 10, endOfConstants - 10);
        out.write(addedConstants.toArray());
        out.write(bytes, endOfConstants, endOfFields - endOfConstants);
        out.shorts(count).write(methods.toArray());
        out.write(bytes, in.position(), in.remaining());
        return out.toArray();
    }

    /** {@code before} gets the first argument that is an object, and the first that is a double. */
    private void writeCode(Bytes method, int name, String type, int original) throws IOException {
        String result = type.substring(type.indexOf(')') + 1);
        Bytes arguments = new Bytes();
        int slots = 1, object = 0, number = 0;
        for (Matcher each = TYPE.matcher(type.substring(1, type.indexOf(')'))); each.find(); ) {
            int load = ILOAD + variantFor(each.group());
            arguments.bytes(load, slots);
            object = object == 0 && load == ALOAD ? slots : object;
            number = number == 0 && load == DLOAD ? slots : number;
            slots += "JD".contains(each.group()) ? 2 : 1;
        }
        Bytes code = new Bytes().bytes(LDC_W).shorts(constant(STRING, name)).bytes(ALOAD_0);
        code.bytes(object == 0 ? new int[] {ACONST_NULL} : new int[] {ALOAD, object});
        code.bytes(number == 0 ? new int[] {DCONST_0} : new int[] {DLOAD, number});
        code.bytes(INVOKESTATIC).shorts(hook("before", "(Ljava/lang/String;Ljava/lang/Object;Ljava/lang/Object;D)Ljava/lang/Object;"));
        boolean givesFuture = result.equals("L" + FUTURE + ";");
        code.bytes(givesFuture ? new int[] {ALOAD_0} : new int[] {POP, ALOAD_0}).write(arguments.toArray());
        code.bytes(INVOKESPECIAL).shorts(original);
        if (givesFuture) {
            code.bytes(INVOKESTATIC).shorts(hook("after", "(Ljava/lang/Object;" + result + ")" + result));
        }
        code.bytes(result.equals("V") ? RETURN : IRETURN + variantFor(result));

        method.shorts(text("Code")).writeInt(12 + code.size());
        method.shorts(slots + 5, slots).writeInt(code.size());
        method.write(code.toArray());
        method.shorts(0, 0);
    }

    /** The instructions that load and return come in the order int, long, float, double, object. */
    private static int variantFor(String type) {
        return type.length() > 1 ? 4 : "JFD".indexOf(type) + 1;
    }

    private int hook(String name, String type) throws IOException {
        return constant(METHOD, constant(CLASS, text(HOOKS)), constant(NAME_AND_TYPE, text(name), text(type)));
    }

    private int text(String text) throws IOException {
        addedConstants.bytes(UTF8).writeUTF(text);
        return constants++;
    }

    private int constant(int tag, int... parts) throws IOException {
        addedConstants.bytes(tag).shorts(parts);
        return constants++;
    }

    private void skipAttributes() {
        for (int count = in.getChar(); count > 0; count--) {
            skip(2);
            skip(in.getInt());
        }
    }

    private void skip(int length) {
        in.position(in.position() + length);
    }
}
