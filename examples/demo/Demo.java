import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Contends for a lock, and then scrapes its own agent. Argument: the agent's address file. */
public class Demo {
    static final class Inventory {}

    static final Inventory INVENTORY = new Inventory();
    static final String SHOWN = "(jvm_lock_(holder|waiter)_seconds_total.*Demo|jvm_jit_compilations_total|jvm_gc_pause_seconds_(sum|count)"
            + "|jvm_memory_used_bytes|jvm_safepoints_total|jvm_stall_seconds|jvm_threads_current).*";
    static volatile Object receipt;

    static void restock() throws InterruptedException {
        synchronized (INVENTORY) {
            Thread.sleep(50);
        }
    }

    static void checkout() {
        while (!Thread.interrupted()) {
            synchronized (INVENTORY) {
                receipt = new byte[1024];
            }
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("For two seconds, checkout() waits for a lock that restock() holds...");
        Thread customer = new Thread(Demo::checkout, "customer");
        customer.start();
        for (int i = 0; i < 35; i++) {
            restock();
            Thread.sleep(10);
        }
        customer.interrupt();
        customer.join();
        Thread.sleep(600); // The lock metrics lag by up to half a second.

        URI metrics = URI.create("http://" + Files.readAllLines(Paths.get(args[0])).get(0) + "/metrics");
        System.out.println("\nFrom " + metrics + ":\n");
        try (BufferedReader scrape = new BufferedReader(new InputStreamReader(metrics.toURL().openStream(), StandardCharsets.UTF_8))) {
            scrape.lines().filter(line -> line.matches(SHOWN)).forEach(System.out::println);
        }
    }
}
