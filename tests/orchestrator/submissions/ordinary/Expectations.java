import java.io.File;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

/** A protocol client that logs what it expects of its process, and replies to `start`. */
public class Expectations {
    static final Random RANDOM = new Random();

    static int countDown(int depth) {
        return depth == 0 ? 0 : countDown(depth - 1) + 1;
    }

    public static void main(String[] args) throws Exception {
        String start = new Scanner(System.in).nextLine();
        if (start.contains("\"packet\":2")) countDown(-1);
        if (start.contains("\"packet\":3")) new ProcessBuilder("true").start();
        if (start.contains("\"packet\":4")) new java.net.DatagramSocket(null);
        Files.writeString(Path.of("bot.log"), "new", StandardOpenOption.APPEND);
        ExecutorService pool = Executors.newFixedThreadPool(60);
        for (int index = 0; index < 60; index++) pool.submit(() -> 0).get();
        System.err.printf(
                "{\"log_file\": \"%s\", \"data\": \"%s\", \"temporary_file\": %b, \"recursion\": %d,"
                        + " \"text\": \"new Random()\", \"random\": [%d, %d]}%n",
                Files.readString(Path.of("bot.log")), Files.readString(Path.of("weights.txt")),
                File.createTempFile("abc", null).delete(), countDown(200_000),
                RANDOM.nextInt(), new java.util.Random().nextInt());
        System.out.println("{}");
        System.exit(0);
    }
}
