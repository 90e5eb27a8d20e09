package io.ringstream.simulation.mutation;

import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.BiFunction;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MutationTest {
    /** The search stops at the first seed that detects the mutation. */
    private static final int MAX_SEEDS = 600;

    private static BiFunction<String, Long, String> mutationRun;

    @BeforeAll
    @SuppressWarnings("unchecked")
    static void compileMutations(@TempDir Path directory) throws IOException, ReflectiveOperationException {
        mutationRun = (BiFunction<String, Long, String>) MutationCompiler.load(directory, Mutation.listAll())
                .loadClass(MutationRun.class.getName())
                .getConstructor()
                .newInstance();
    }

    @ParameterizedTest
    @MethodSource("io.ringstream.simulation.mutation.Mutation#listAll")
    void mutationIsDetected(Mutation mutation) {
        for (long seed = 1; seed <= MAX_SEEDS; seed++) {
            String violation = mutationRun.apply(mutation.name(), seed);
            if (violation != null && isInvariantViolation(violation)) {
                assertNull(
                        mutationRun.apply(MutationRun.CONTROL_PREFIX + mutation.name(), seed),
                        "seed " + seed + " fails without the mutation too");
                System.out.println(mutation + ", seed " + seed + ": " + violation.replaceAll("\\s+", " "));
                return;
            }
        }
        fail(MAX_SEEDS + " seeds do not detect " + mutation);
    }

    /** An exception or script error in the mutated code does not show that a checker works. */
    private static boolean isInvariantViolation(String violation) {
        return !violation.startsWith("an exception") && !violation.startsWith("a script failed");
    }
}
