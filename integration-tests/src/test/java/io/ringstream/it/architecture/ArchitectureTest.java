package io.ringstream.it.architecture;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/proto/"))
            .importPackages("io.ringstream");

    /** The core's packages, lowest first. Each may use only those before it. */
    private static final List<String> LAYERS = List.of(
            "concurrent",
            "metadata",
            "transport",
            "transport.lettuce",
            "record",
            "rpc",
            "consensus",
            "gossip",
            "context",
            "failover",
            "fetch",
            "produce",
            "lease",
            "dispatch",
            "admin",
            "maintenance",
            "restore",
            "consume",
            "engine",
            "diagnostics",
            "client",
            "scan",
            "transfer",
            "telemetry");

    private static final String CORE = "io.ringstream.internal.";

    /** The classes that create a package's objects. Every other class below {@code client} gets its collaborators from them. */
    private static final Set<String> WIRING_CLASSES = Set.of(
            "AdminServices",
            "ClientContext",
            "ConsumerManager",
            "Diagnostics",
            "FailoverServices",
            "MaintenanceServices",
            "ProducerManager",
            "ProtocolEngine",
            "TransferServices");

    /** The API classes that stand for a client or one of its parts, as opposed to values. */
    private static final Set<String> API_HANDLES = Set.of(
            "ClusterNodes",
            "Group",
            "Poller",
            "RecordStream",
            "Ringstream",
            "Subscription",
            "Tail",
            "Telemetry",
            "TypedGroup",
            "TypedStream");

    @ParameterizedTest(name = "{0} uses {1}")
    @CsvSource({
        "ring, nothing",
        "testkit, nothing",
        "membership, proto",
        "core, ring membership proto",
        "cli, core ring membership testkit"
    })
    void moduleDependenciesAreAcyclic(String module, String allowed) {
        Set<String> used = PRODUCT.stream()
                .filter(type -> getModule(type).equals(module))
                .flatMap(ArchitectureTest::streamDependencies)
                .map(ArchitectureTest::getModule)
                .collect(Collectors.toCollection(HashSet::new));

        assertTrue(used.remove(module), "the module was not found");
        used.removeAll(List.of(allowed.split(" ")));
        assertEquals(Set.of(), used);
    }

    @Test
    void noModuleUsesInternalsOfAnother() {
        assertEquals(
                List.of(),
                PRODUCT.stream()
                        .flatMap(type -> streamDependencies(type)
                                .filter(used ->
                                        isInternal(used) && !getModule(used).equals(getModule(type)))
                                .map(used -> type.getName() + " uses " + used.getName()))
                        .distinct()
                        .toList());
    }

    @Test
    void corePackagesDependOnlyOnLowerLayers() {
        assertEquals(
                List.of(),
                PRODUCT.stream()
                        .filter(ArchitectureTest::isInCore)
                        .flatMap(type -> streamDependencies(type)
                                .filter(used -> isInCore(used) && getLayerIndex(used) > getLayerIndex(type))
                                .map(used -> type.getName() + " uses " + used.getName()))
                        .distinct()
                        .toList());
    }

    @ParameterizedTest(name = "{0} does not use {1}")
    @CsvSource({"lease, fetch produce dispatch", "dispatch, lease fetch produce rpc consensus"})
    void consumerPackagesAreConnectedOnlyByTheirWiring(String layer, String forbidden) {
        assertNoDependency(
                type -> getLayer(type).equals(layer),
                used -> List.of(forbidden.split(" ")).contains(getLayer(used)));
    }

    @Test
    void onlyTheRpcLayerCallsScripts() {
        assertNoDependency(
                type -> !Set.of("rpc", "transport", "transport.lettuce").contains(getLayer(type)),
                used -> isInCore(used)
                        && Set.of("Script", "ScriptCall", "ScriptReply").contains(getTopLevelName(used)));
    }

    @Test
    void onlyWiringClassesUseTheClientContext() {
        assertNoDependency(
                type -> !WIRING_CLASSES.contains(getTopLevelName(type))
                        && !getLayer(type).equals("client"),
                used -> getLayer(used).equals("context"));
    }

    @Test
    void coreUsesNoApiHandle() {
        assertNoDependency(
                ArchitectureTest::isInCore, used -> isInApi(used) && API_HANDLES.contains(getTopLevelName(used)));
    }

    /** The protocol is out of the API's reach, so its classes can only validate, convert and delegate. */
    @Test
    void apiUsesOnlyTheClientLayersAndValueTypes() {
        Set<String> allowed = Set.of("client", "scan", "transfer", "telemetry", "record", "transport");
        assertNoDependency(ArchitectureTest::isInApi, used -> isInCore(used) && !allowed.contains(getLayer(used)));
    }

    @ParameterizedTest(name = "{0} stays in {1}")
    @CsvSource({
        "io.lettuce.., io.ringstream.internal.transport.lettuce",
        "io.scalecube.., io.ringstream.membership.internal.swim",
        "redis.clients.., io.ringstream.testkit"
    })
    void clientLibraryIsConfinedToOnePackage(String library, String allowedPackage) {
        noClasses()
                .that()
                .resideOutsideOfPackage(allowedPackage)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(PRODUCT);
    }

    @Test
    void ringUsesNoThreadsClocksOrIo() {
        noClasses()
                .that()
                .resideInAPackage("io.ringstream.ring..")
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                                "java.net..",
                                "java.nio.file..",
                                "java.nio.channels..",
                                "java.time..",
                                "java.util.concurrent..")
                        .or(JavaClass.Predicates.assignableTo(Thread.class)))
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(PRODUCT);
    }

    @Test
    void publicSignaturesExposeNoInternalOrDependencyType() {
        var hidden = resideInAnyPackage(
                        "io.ringstream.proto..",
                        "io.lettuce..",
                        "io.scalecube..",
                        "io.netty..",
                        "reactor..",
                        "redis.clients..",
                        "com.dynatrace..")
                .or(resideInAPackage("io.ringstream..internal.."));

        assertEquals(
                List.of(),
                PRODUCT.stream()
                        .filter(type -> isVisible(type)
                                && !isInternal(type)
                                && type.getEnclosingClass()
                                        .map(ArchitectureTest::isVisible)
                                        .orElse(true))
                        .flatMap(type -> streamSignatureTypes(type)
                                .flatMap(part -> part.getAllInvolvedRawTypes().stream())
                                .filter(hidden)
                                .map(leaked -> type.getName() + " exposes " + leaked.getName()))
                        .distinct()
                        .toList());
    }

    private static Stream<JavaType> streamSignatureTypes(JavaClass type) {
        return Stream.<Stream<? extends JavaType>>of(
                        type.getSuperclass().stream(),
                        type.getInterfaces().stream(),
                        type.getFields().stream()
                                .filter(ArchitectureTest::isVisible)
                                .map(field -> field.getType()),
                        type.getCodeUnits().stream()
                                .filter(ArchitectureTest::isVisible)
                                .flatMap(unit -> Stream.of(
                                                List.of(unit.getReturnType()),
                                                unit.getParameterTypes(),
                                                unit.getExceptionTypes())
                                        .flatMap(List::stream)))
                .flatMap(part -> part);
    }

    private static Stream<JavaClass> streamDependencies(JavaClass type) {
        return type.getDirectDependenciesFromSelf().stream()
                .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                .filter(used -> used.getName().startsWith("io.ringstream."));
    }

    private static String getModule(JavaClass type) {
        String name = type.getName().split("\\.", -1)[2];
        return Set.of("ring", "membership", "proto", "testkit", "cli", "spring").contains(name) ? name : "core";
    }

    private static void assertNoDependency(Predicate<JavaClass> isSource, Predicate<JavaClass> isTarget) {
        assertTrue(
                PRODUCT.stream().anyMatch(isSource) && PRODUCT.stream().anyMatch(isTarget),
                "the rule matches no class");
        assertEquals(
                List.of(),
                PRODUCT.stream()
                        .filter(isSource)
                        .flatMap(type -> streamDependencies(type)
                                .filter(isTarget)
                                .map(used -> type.getName() + " uses " + used.getName()))
                        .distinct()
                        .toList());
    }

    /** Returns the package below {@code CORE}, or an empty string for a class outside the core. */
    private static String getLayer(JavaClass type) {
        return isInCore(type) ? type.getPackageName().substring(CORE.length()) : "";
    }

    private static String getTopLevelName(JavaClass type) {
        return type.getEnclosingClass().map(ArchitectureTest::getTopLevelName).orElseGet(type::getSimpleName);
    }

    private static boolean isInApi(JavaClass type) {
        return Set.of("io.ringstream", "io.ringstream.codec").contains(type.getPackageName());
    }

    private static boolean isInCore(JavaClass type) {
        return type.getPackageName().startsWith(CORE);
    }

    private static int getLayerIndex(JavaClass type) {
        int layer = LAYERS.indexOf(getLayer(type));
        assertTrue(layer >= 0, () -> type.getPackageName() + " is missing from LAYERS");
        return layer;
    }

    private static boolean isInternal(JavaClass type) {
        return type.getName().contains(".internal.");
    }

    private static boolean isVisible(HasModifiers member) {
        return member.getModifiers().contains(JavaModifier.PUBLIC)
                || member.getModifiers().contains(JavaModifier.PROTECTED);
    }
}
