/** The class that the patch example replaces. */
final class Prices {
    static int tea() {
        return 3;
    }
}
