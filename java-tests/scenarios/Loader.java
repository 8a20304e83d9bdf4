import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** A loader for one more copy of a scenario's class. */
final class Loader extends ClassLoader {
    static byte[] classFile(String name) throws IOException, URISyntaxException {
        return Files.readAllBytes(Paths.get(Loader.class.getResource(name + ".class").toURI()));
    }

    static Runnable copyOf(String name) throws Exception {
        byte[] bytes = classFile(name);
        return (Runnable) new Loader().defineClass(name, bytes, 0, bytes.length).getConstructor().newInstance();
    }
}
