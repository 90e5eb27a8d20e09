package io.ringstream.membership;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsProvider;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/** Runs a test in a new {@link Simulation} for each seed. {@code -Dseeds} sets the number of seeds. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "seed {index}")
@ArgumentsSource(SeededTest.SimulationProvider.class)
@interface SeededTest {
    final class SimulationProvider implements ArgumentsProvider {
        @Override
        public Stream<Arguments> provideArguments(ParameterDeclarations parameters, ExtensionContext context) {
            return LongStream.rangeClosed(1, Long.getLong("seeds", 4))
                    .mapToObj(seed -> Arguments.of(new Simulation(seed)));
        }
    }
}
