package io.ringstream.simulation.mutation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.transport.Script;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;

/**
 * Applies mutations to source text. All Java mutations are compiled once, each guarded by {@link Mutation#activeName}.
 */
final class MutationCompiler {
    private static final Path SOURCE_DIRECTORY = Path.of("src/main/java/io/ringstream/internal");
    private static final Pattern TOKEN = Pattern.compile("\\w+|\\S");
    private static final Pattern ADAPTER_CLASS_NAME =
            Pattern.compile("io\\.ringstream\\.(?!ring\\.|membership\\.|proto\\.|testkit\\.).*");

    private MutationCompiler() {}

    static String mutateScript(Mutation mutation, Script script, String source) {
        boolean isTarget = script.getFragmentNames().stream()
                .anyMatch(fragmentName -> mutation.file().equals(fragmentName + ".lua"));
        return isTarget ? replaceText(mutation, source, mutation.replacement()) : source;
    }

    /**
     * Returns a class loader with a second copy of the adapter and the simulation, in which {@code mutations} are
     * compiled.
     */
    static ClassLoader load(Path directory, List<Mutation> mutations) throws IOException {
        Map<String, String> sources = new LinkedHashMap<>();
        for (Mutation mutation : mutations) {
            if (!mutation.isInScript()) {
                String source = sources.getOrDefault(
                        mutation.file(), Files.readString(SOURCE_DIRECTORY.resolve(mutation.file())));
                String conditional = "(%1$s.activeName.equals(\"%2$s\") ? (%3$s) : (%4$s))"
                        .formatted(Mutation.class.getName(), mutation.name(), mutation.replacement(), mutation.text());
                sources.put(mutation.file(), replaceText(mutation, source, conditional));
            }
        }
        List<String> arguments = new ArrayList<>(
                List.of("-proc:none", "-d", directory.toString(), "-cp", System.getProperty("java.class.path")));
        for (var source : sources.entrySet()) {
            Path file = directory.resolve(Path.of(source.getKey()).getFileName());
            arguments.add(Files.writeString(file, source.getValue()).toString());
        }
        var errors = new ByteArrayOutputStream();
        if (ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments.toArray(String[]::new)) != 0) {
            throw new IllegalStateException("a mutation does not compile: " + errors.toString(UTF_8));
        }
        return new MutatedClassLoader(directory);
    }

    private static String replaceText(Mutation mutation, String source, String replacement) {
        Pattern text = Pattern.compile(TOKEN.matcher(mutation.text())
                .results()
                .map(MatchResult::group)
                .map(Pattern::quote)
                .collect(Collectors.joining("\\s*")));
        if (text.matcher(source).results().count() != 1) {
            throw new IllegalStateException(
                    mutation.file() + " does not contain '" + mutation.text() + "' exactly once; update " + mutation);
        }
        return text.matcher(source).replaceFirst(Matcher.quoteReplacement(replacement));
    }

    private static final class MutatedClassLoader extends ClassLoader {
        private final Path classDirectory;

        MutatedClassLoader(Path classDirectory) {
            super(MutationCompiler.class.getClassLoader());
            this.classDirectory = classDirectory;
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!ADAPTER_CLASS_NAME.matcher(name).matches()) {
                return super.loadClass(name, resolve);
            }
            Class<?> loadedClass = findLoadedClass(name);
            if (loadedClass != null) {
                return loadedClass;
            }
            String file = name.replace('.', '/') + ".class";
            try (InputStream in = Files.exists(classDirectory.resolve(file))
                    ? Files.newInputStream(classDirectory.resolve(file))
                    : getResourceAsStream(file)) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
