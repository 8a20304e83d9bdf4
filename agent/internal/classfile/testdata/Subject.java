/** Has a switch, a handler and line numbers, which must all survive a patch. */
public class Subject {
    static void branchy(String name, int number) {
        try {
            switch (number) {
                case 1:
                    System.out.print("one ");
                    break;
                default: throw new IllegalStateException();
            }
        } catch (IllegalStateException e) {
            System.out.print("line " + e.getStackTrace()[0].getLineNumber() + " ");
        }
    }

    public static void main(String[] args) {
        branchy("a", 1);
        branchy("b", 2);
    }
}

class Recorder {
    static void before(Object name) {
        System.out.print("<" + name + " ");
    }

    static void after(Object name) {
        System.out.print(name + "> ");
    }
}
