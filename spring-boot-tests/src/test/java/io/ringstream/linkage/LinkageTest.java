package io.ringstream.linkage;

import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.MTD_void;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every class that Ringstream adds to an application links against the library versions that this module selects. */
class LinkageTest {
    /** References to optional dependencies, and those inside a {@code catch (LinkageError)}. */
    private static final Pattern GUARDED_REFERENCES = Pattern.compile(String.join(
            "|",
            "/ConnectionFactory: .*(MaintNotificationsConfig|useHashIndexQueue)",
            "/HealthIndicators\\$.*: missing class org/springframework/boot/(actuate/)?health/",
            "(/JacksonCodec|/JsonLines|/JsonCodecs\\$.*): missing class (com/fasterxml|tools)/jackson/"));

    private final LinkageChecker checker = new LinkageChecker();

    /** Each argument is one class of a jar. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "io.ringstream.proto.Storage",
                "io.ringstream.ring.KeyHash",
                "io.ringstream.membership.Agent",
                "io.ringstream.Ringstream",
                "io.scalecube.cluster.ClusterImpl",
                "io.scalecube.cluster.Cluster",
                "io.scalecube.cluster.transport.api.Transport"
            })
    void clientLinks(String className) throws Exception {
        assertJarLinks(className);
    }

    @Test
    void starterLinks() throws Exception {
        assumeTrue(isPresent("org/springframework/boot/SpringApplication"), "this module has no Spring Boot");
        assertJarLinks("io.ringstream.spring.RingstreamListener");
    }

    @Test
    void missingOverloadClassAndImplementationAreReported() {
        ClassDesc byteString = ClassDesc.of("com.google.protobuf.ByteString");
        byte[] bytes = ClassFile.of()
                .build(
                        ClassDesc.of("Caller"),
                        type -> type.withInterfaceSymbols(ClassDesc.of("java.lang.Runnable"))
                                .withMethodBody(
                                        "call",
                                        MTD_void,
                                        ClassFile.ACC_STATIC,
                                        code -> code.invokestatic(byteString, "empty", MethodTypeDesc.of(byteString))
                                                .iconst_0()
                                                .invokestatic(
                                                        byteString, "empty", MethodTypeDesc.of(byteString, CD_int))
                                                .new_(ClassDesc.of("io.netty.Absent"))
                                                .return_()));

        assertEquals(
                Set.of(
                        "Caller: missing member com/google/protobuf/ByteString.empty(I)Lcom/google/protobuf/ByteString;",
                        "Caller: missing class io/netty/Absent",
                        "Caller: unimplemented method run()V"),
                Set.copyOf(checker.findErrors(ClassFile.of().parse(bytes))));
    }

    private void assertJarLinks(String className) throws Exception {
        Path location = Path.of(Class.forName(className, false, getClass().getClassLoader())
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        // A reactor build that stops before the package phase has directories in place of jars.
        try (FileSystem jar = Files.isDirectory(location) ? null : FileSystems.newFileSystem(location)) {
            List<String> errors = findErrors(jar == null ? location : jar.getPath("/"));
            errors.removeIf(GUARDED_REFERENCES.asPredicate());
            if (!isPresent("io/micrometer/core/instrument/MeterRegistry")) {
                errors.removeIf(Pattern.compile("[tT]elemetry.*: missing class io/micrometer/")
                        .asPredicate());
            }
            assertEquals("", String.join("\n", errors));
        }
    }

    private List<String> findErrors(Path root) throws IOException {
        List<String> errors = new ArrayList<>();
        try (Stream<Path> files = Files.walk(root)) {
            List<Path> classFiles =
                    files.filter(file -> file.toString().endsWith(".class")).toList();
            assertFalse(classFiles.isEmpty(), "no class file in " + root);
            for (Path file : classFiles) {
                errors.addAll(checker.findErrors(ClassFile.of().parse(file)));
            }
        }
        return errors;
    }

    private boolean isPresent(String internalName) {
        return getClass().getClassLoader().getResource(internalName + ".class") != null;
    }
}
