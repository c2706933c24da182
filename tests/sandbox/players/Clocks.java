import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Replies with whether reading its own CPU clocks failed. */
public class Clocks {
    public static void main(String[] arguments) throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        boolean readable = threads.getCurrentThreadCpuTime() > 0;
        for (long threadId : threads.getAllThreadIds()) {
            readable &= threads.getThreadCpuTime(threadId) >= 0;
        }
        System.in.read();
        System.out.println("{\"failures\": " + (readable ? 0 : 1) + "}");
    }
}
