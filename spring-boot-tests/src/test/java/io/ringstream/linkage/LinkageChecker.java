package io.ringstream.linkage;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.AccessFlags;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.FieldRefEntry;
import java.lang.classfile.constantpool.InterfaceMethodRefEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Resolves every symbolic reference of a class against this JVM's class path. The JVM resolves one only when it first
 * executes it, so a missing method on an error path passes every test that does not take that path.
 */
final class LinkageChecker {
    private final Map<String, Optional<ClassModel>> classesByName = new HashMap<>();

    /** One line for each reference that would throw a {@link LinkageError}. */
    List<String> findErrors(ClassModel source) {
        classesByName.put(source.thisClass().asInternalName(), Optional.of(source));
        List<String> errors = new ArrayList<>();
        for (PoolEntry entry : source.constantPool()) {
            if (entry instanceof ClassEntry type
                    && !type.asSymbol().isArray()
                    && findClass(type.asInternalName()).isEmpty()) {
                errors.add("missing class " + type.asInternalName());
            } else if (entry instanceof MemberRefEntry member && !isResolvable(source, member)) {
                errors.add("missing member " + member.owner().asInternalName() + "." + member.name() + member.type());
            }
        }
        if (!source.flags().has(AccessFlag.ABSTRACT)) {
            findUnimplementedMethods(source).forEach(method -> errors.add("unimplemented method " + method));
        }
        return errors.stream()
                .map(error -> source.thisClass().asInternalName() + ": " + error)
                .toList();
    }

    private boolean isResolvable(ClassModel source, MemberRefEntry member) {
        String ownerName = member.owner().asInternalName();
        // javac checks the JDK's members. A missing owner is reported as a class, and an array has no class file.
        if (ownerName.startsWith("java/") || findClass(ownerName).isEmpty()) {
            return true;
        }
        ClassModel owner = findClass(ownerName).orElseThrow();
        if (!(member instanceof FieldRefEntry)
                && owner.flags().has(AccessFlag.INTERFACE) != member instanceof InterfaceMethodRefEntry) {
            return false;
        }
        return (member.name().equalsString("<init>") ? Stream.of(owner) : streamHierarchy(owner))
                .anyMatch(type -> findMember(type, member).anyMatch(flags -> isAccessible(source, type, flags)));
    }

    private static Stream<AccessFlags> findMember(ClassModel type, MemberRefEntry member) {
        String signature = member.name().stringValue() + member.type();
        return Stream.concat(
                type.fields().stream()
                        .filter(field -> signature.equals(field.fieldName().stringValue() + field.fieldType()))
                        .map(field -> field.flags()),
                type.methods().stream()
                        .filter(method -> signature.equals(getSignature(method)))
                        .map(MethodModel::flags));
    }

    private static boolean isAccessible(ClassModel source, ClassModel declaringType, AccessFlags flags) {
        return flags.has(AccessFlag.PUBLIC)
                || flags.has(AccessFlag.PROTECTED)
                || getPackageName(source).equals(getPackageName(declaringType));
    }

    private List<String> findUnimplementedMethods(ClassModel source) {
        Set<String> implemented = new HashSet<>();
        List<String> required = new ArrayList<>();
        streamHierarchy(source)
                .flatMap(type -> type.methods().stream())
                .forEach(method ->
                        (method.flags().has(AccessFlag.ABSTRACT) ? required : implemented).add(getSignature(method)));
        return required.stream()
                .filter(method -> !implemented.contains(method))
                .distinct()
                .toList();
    }

    /** {@code type} and all of its supertypes that are on the class path. */
    private Stream<ClassModel> streamHierarchy(ClassModel type) {
        return Stream.concat(
                Stream.of(type),
                Stream.concat(type.superclass().stream(), type.interfaces().stream())
                        .flatMap(supertype -> findClass(supertype.asInternalName()).stream())
                        .flatMap(this::streamHierarchy));
    }

    private Optional<ClassModel> findClass(String internalName) {
        return classesByName.computeIfAbsent(internalName, name -> {
            try (InputStream input = getClass().getClassLoader().getResourceAsStream(name + ".class")) {
                return input == null
                        ? Optional.empty()
                        : Optional.of(ClassFile.of().parse(input.readAllBytes()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static String getSignature(MethodModel method) {
        return method.methodName().stringValue() + method.methodType();
    }

    private static String getPackageName(ClassModel type) {
        return type.thisClass().asSymbol().packageName();
    }
}
