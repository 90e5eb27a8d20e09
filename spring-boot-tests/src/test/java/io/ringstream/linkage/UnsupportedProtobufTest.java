package io.ringstream.linkage;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Ringstream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import org.junit.jupiter.api.Test;

class UnsupportedProtobufTest {
    @Test
    void connectNamesTheSupportedVersions() throws Exception {
        Object builder = new IncompleteProtobufLoader()
                .loadClass(Ringstream.class.getName())
                .getMethod("builder")
                .invoke(null);

        Throwable failure = assertThrows(
                        InvocationTargetException.class,
                        () -> builder.getClass().getMethod("connect").invoke(builder))
                .getCause();

        assertTrue(failure.getMessage().contains("protobuf-java on the class path"), failure::toString);
        assertInstanceOf(LinkageError.class, failure.getCause());
    }

    /** Loads Ringstream again, without the base class that protobuf 4.26 lacks. */
    private static final class IncompleteProtobufLoader extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals("com.google.protobuf.GeneratedMessageV3")) {
                throw new ClassNotFoundException(name);
            }
            if (!name.startsWith("io.ringstream.")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (InputStream input = getResourceAsStream(name.replace('.', '/') + ".class")) {
                byte[] bytes = input.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
