/** The class that the patch example loads instead. */
final class Prices {
    static int tea() {
        return 4;
    }
}
