package example;

/** An account with a race in withdraw, and none in withdrawSafely. */
public class Account {
    private volatile int balance;

    public Account(int balance) {
        this.balance = balance;
    }

    public int balance() {
        return balance;
    }

    public boolean withdraw(int amount) {
        if (!covers(amount)) {
            return false;
        }
        debit(amount);
        return true;
    }

    public synchronized boolean withdrawSafely(int amount) {
        return withdraw(amount);
    }

    private boolean covers(int amount) {
        return balance >= amount;
    }

    private void debit(int amount) {
        balance -= amount;
    }
}
