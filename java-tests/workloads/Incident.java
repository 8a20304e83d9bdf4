import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** What the workloads share. They keep to Java 8, so that they run on every JDK. */
final class Incident {
    private static final BufferedReader INPUT = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

    /** Starts a "virtual" thread, or else a platform daemon. */
    static Thread start(String kind, String name, Runnable body) {
        Thread thread = kind.equals("virtual") ? virtual(body) : new Thread(body);
        thread.setDaemon(true);
        thread.setName(name);
        thread.start();
        return thread;
    }

    private static Thread virtual(Runnable body) {
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            return (Thread) Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class).invoke(builder, body);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("virtual threads need JDK 21", e);
        }
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void truth(String name, double value) {
        System.out.println("truth " + name + " " + value);
    }

    /** Waits for the test's next line; null once standard input has closed. */
    static String nextLine() throws IOException {
        return INPUT.readLine();
    }

    /** Leaves the JVM up for scraping until standard input closes. */
    static void done() throws IOException {
        System.out.println("done");
        while (nextLine() != null) {
            continue;
        }
    }
}
