package clockscope.probe;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel.MapMode;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** This process's stream of events, as docs/protocol.md describes it. Its user holds {@link Hooks#LOCK}. */
final class Stream {
    static final int JOIN = 1, LEAVE = 2, REQUEST = 3, GRANT = 4, EVENT = 7, ARRIVE = 9, SEAL = 14, NOTE = 15;
    private static final int VERSION = 1, BYTES = 272 * 1024, FIRST_EVENT = 16384, COPIES_AHEAD = 256;

    private final File folder = new File(System.getenv("CLOCKSCOPE_RECORDER"));
    private final String name;
    private final ByteBuffer control;
    private final ByteBuffer stream;
    private final Map<String, Integer> words = new HashMap<>();
    private int next = FIRST_EVENT;
    private long copies;
    /** Using this keeps the reads and writes of the mapped files in order. */
    private volatile int fence;

    Stream() throws Exception {
        try (RandomAccessFile file = new RandomAccessFile(new File(folder, "control"), "r")) {
            control = file.getChannel().map(MapMode.READ_ONLY, 0, 12).order(ByteOrder.LITTLE_ENDIAN);
        }
        if (control.getInt(8) != VERSION) {
            throw new IOException("the recorder speaks another version");
        }
        long process = processId();
        name = "java-" + process + "-" + System.nanoTime();
        try (RandomAccessFile file = new RandomAccessFile(new File(folder, "streams/" + name + ".live"), "rw")) {
            file.write(new byte[BYTES]);
            stream = file.getChannel().map(MapMode.READ_WRITE, 0, BYTES).order(ByteOrder.LITTLE_ENDIAN);
        }
        put(0, VERSION | process << 32);
        String clock = System.getProperty("os.name").equals("Linux") ? "monotonic" : name;
        Instant date = Instant.now();
        note("hello", "script", "java", "clock", clock, "unix_ns", date.getEpochSecond() * 1_000_000_000 + date.getNano());
        new FileOutputStream(new File(folder, "ready/" + name)).close();
    }

    private static long processId() throws Exception {
        try {
            Class<?> handle = Class.forName("java.lang.ProcessHandle");
            return (Long) handle.getMethod("pid").invoke(handle.getMethod("current").invoke(null));
        } catch (ClassNotFoundException inJava8) {
            return Long.parseLong(java.lang.management.ManagementFactory.getRuntimeMXBean().getName().split("@")[0]);
        }
    }

    static long time(double seconds) {
        return Double.doubleToRawLongBits(seconds);
    }

    int gate() {
        fence++;
        return control.get(0) & 0xff;
    }

    /** One of the eight words of the answer that the ticket names. */
    long answer(long ticket, int word) {
        fence++;
        return stream.getLong(64 * (int) (ticket & 0xff) + 8 * word);
    }

    void checkRecorder() throws IOException {
        if (!new File(folder, "alive").exists()) {
            throw new IOException("the recorder has gone");
        }
    }

    void write(int kind, int flags, int lane, long... fields) throws IOException {
        int length = fields.length + 2;
        if (next + 8 * length > BYTES) {
            copyOut();
        }
        put(next, kind | flags << 8 | (long) length << 16 | (long) lane << 32);
        for (int index = 0; index < fields.length; index++) {
            put(next + 8 + 8 * index, fields[index]);
        }
        next += 8 * length;
        put(next - 8, System.nanoTime());
    }

    /** The fields are names and values in turn. */
    void note(String kind, Object... fields) throws IOException {
        StringBuilder json = new StringBuilder("{\"is\":\"" + kind + '"');
        for (int index = 0; index < fields.length; index += 2) {
            Object value = fields[index + 1];
            json.append(",\"").append(fields[index]).append("\":").append(value instanceof String ? quoted((String) value) : value);
        }
        byte[] text = json.append('}').toString().getBytes(StandardCharsets.UTF_8);
        long[] words = new long[(text.length + 7) / 8];
        byte[] padded = Arrays.copyOf(text, 8 * words.length);
        Arrays.fill(padded, text.length, padded.length, (byte) ' ');
        ByteBuffer.wrap(padded).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(words);
        write(NOTE, 0, 0, words);
        write(SEAL, 0, 0);
    }

    int word(String text) throws IOException {
        if (!words.containsKey(text)) {
            words.put(text, words.size() + 1);
            note("word", "id", words.size(), "text", text);
        }
        return words.get(text);
    }

    private static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char each : text.substring(0, Math.min(text.length(), 1000)).toCharArray()) {
            quoted.append(each < ' ' || each == '"' || each == '\\' ? String.format("\\u%04x", (int) each) : each);
        }
        return quoted.append('"').toString();
    }

    private void put(int at, long number) {
        stream.putLong(at, number);
        fence++;
    }

    private File copy(long number) {
        return new File(folder, "streams/" + name + "." + number);
    }

    private void copyOut() throws IOException {
        for (checkRecorder(); copy(copies - COPIES_AHEAD).exists(); checkRecorder()) {
            LockSupport.parkNanos(1_000_000);
        }
        byte[] events = new byte[next - FIRST_EVENT];
        stream.position(FIRST_EVENT);
        stream.get(events);
        try (FileOutputStream file = new FileOutputStream(copy(copies))) {
            file.write(events);
        }
        put(8, ++copies);
        stream.position(FIRST_EVENT);
        stream.put(new byte[events.length]);
        fence++;
        put(16, copies);
        next = FIRST_EVENT;
    }
}
