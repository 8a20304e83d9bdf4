package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;

import goagent.Agent;
import goagent.Breakpoint;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class AccountTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final Account account = new Account(100);

    @Test
    void twoWithdrawalsOverdraw() throws Exception {
        try (Breakpoint afterCheck = Agent.breakpoint(Account.class, "debit")) {
            Future<Boolean> first = CompletableFuture.supplyAsync(() -> account.withdraw(100));
            afterCheck.await(TIMEOUT);
            account.withdraw(100);
            afterCheck.release();
            first.get();
        }
        assertEquals(-100, account.balance());
    }

    @Test
    void theSafeWayHoldsTheLockBetweenCheckAndDebit() throws Exception {
        try (Breakpoint afterCheck = Agent.breakpoint(Account.class, "debit")) {
            CompletableFuture.runAsync(() -> account.withdrawSafely(100));
            Thread thread = afterCheck.await(TIMEOUT);
            assertSame(account, Agent.ownedMonitors(thread).get(0).object());
        }
    }

    @Test
    void aFailedCheckLeavesTheBalanceAlone() throws Exception {
        try (Breakpoint check = Agent.breakpoint(Account.class, "covers")) {
            Future<Boolean> withdrawn = CompletableFuture.supplyAsync(() -> account.withdraw(1));
            Thread thread = check.await(TIMEOUT);
            Agent.suspend(thread);
            Agent.forceEarlyReturn(thread, false);
            Agent.resume(thread);
            check.release();
            assertFalse(withdrawn.get());
        }
        assertEquals(100, account.balance());
    }
}
