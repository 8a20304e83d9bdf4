/** Gives each example something to see, and stays up until standard input closes. */
public class Shop {
    static final class Order {
        long number, cents;
    }

    static final Order[] ORDERS = new Order[54_321];

    static void pay(int attempt) {
        throw new IllegalStateException("d\u00e9clin\u00e9 " + attempt);
    }

    static void tryToPay(int attempt) {
        try {
            pay(attempt);
        } catch (IllegalStateException expected) {
            return;
        }
    }

    public static void main(String[] args) throws Exception {
        // Half of them become garbage.
        for (int i = 0; i < 2 * ORDERS.length; i++) ORDERS[i / 2] = new Order();
        Thread till = new Thread(() -> tryToPay(1), "till");
        till.start();
        till.join();
        System.out.println("price " + Prices.tea());
        while (System.in.read() >= 0) {
            continue;
        }
        tryToPay(2);
    }
}
