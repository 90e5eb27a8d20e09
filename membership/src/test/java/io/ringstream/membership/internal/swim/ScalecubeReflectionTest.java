package io.ringstream.membership.internal.swim;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.scalecube.cluster.fdetector.FailureDetectorImpl;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.constant.ConstantDescs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the start-up check against copies of scalecube's classes in which one member is changed. */
class ScalecubeReflectionTest {
    @Test
    void requiredVersionIsTheDependencyVersion() {
        String jar = FailureDetectorImpl.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .getPath();

        assertTrue(jar.endsWith("scalecube-cluster-" + ScalecubeReflection.REQUIRED_VERSION + ".jar"), jar);
    }

    @Test
    void unmodifiedClassesAreAccepted() {
        assertDoesNotThrow(
                () -> new ScalecubeReflection(new TransformingLoader("PingData", ClassTransform.ACCEPT_ALL)));
    }

    @ParameterizedTest
    @CsvSource({
        "PingData, from",
        "PingData, to",
        "PingData, originalIssuer",
        "PingData, ackType",
        "PingData$AckType, DEST_GONE",
        "Gossip, gossiperId",
        "Gossip, sequenceId",
        "Gossip, message",
        "GossipRequest, gossips",
        "FailureDetectorImpl, pingMembers",
        "FailureDetectorImpl, pingMemberIndex"
    })
    void missingOrRetypedFieldIsRejected(String className, String fieldName) {
        ClassTransform removeField = ClassTransform.dropping(element ->
                element instanceof FieldModel field && field.fieldName().equalsString(fieldName));
        ClassTransform addByteField =
                ClassTransform.endHandler(builder -> builder.withField(fieldName, ConstantDescs.CD_byte, 0));

        assertRejected(className, removeField, "NoSuchFieldException: " + fieldName);
        assertRejected(className, removeField.andThen(addByteField), fieldName + " of type");
    }

    @ParameterizedTest
    @ValueSource(strings = {"PingData", "Gossip", "GossipRequest"})
    void missingConstructorIsRejected(String className) {
        ClassTransform removeConstructors = ClassTransform.dropping(element ->
                element instanceof MethodModel method && method.methodName().equalsString("<init>"));

        assertRejected(className, removeConstructors, className + ".<init>");
    }

    @Test
    void missingClassIsRejected() {
        assertVersionError(ClassLoader.getPlatformClassLoader(), "ClassNotFoundException");
    }

    private static void assertRejected(String className, ClassTransform transform, String expectedCause) {
        assertVersionError(new TransformingLoader(className, transform), expectedCause);
    }

    private static void assertVersionError(ClassLoader classLoader, String expectedCause) {
        String message = assertThrows(LinkageError.class, () -> new ScalecubeReflection(classLoader))
                .getMessage();
        assertTrue(message.contains("scalecube-cluster " + ScalecubeReflection.REQUIRED_VERSION), message);
        assertTrue(message.contains(expectedCause), message);
    }

    /** Defines its own copies of scalecube's failure detector and gossip classes, and transforms one of them. */
    private static final class TransformingLoader extends ClassLoader {
        private final String className;
        private final ClassTransform transform;

        TransformingLoader(String className, ClassTransform transform) {
            super(ScalecubeReflectionTest.class.getClassLoader());
            this.className = className;
            this.transform = transform;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.matches("io\\.scalecube\\.cluster\\.(fdetector|gossip)\\..*")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (InputStream input = getResourceAsStream(name.replace('.', '/') + ".class")) {
                byte[] bytes = input.readAllBytes();
                if (name.endsWith("." + className)) {
                    bytes = ClassFile.of().transformClass(ClassFile.of().parse(bytes), transform);
                }
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
