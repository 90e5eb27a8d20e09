package io.ringstream.simulation.mutation;

import io.ringstream.simulation.scenario.Fault;
import io.ringstream.simulation.scenario.FocusedRun;
import java.util.List;
import java.util.stream.Stream;

/**
 * An edit that breaks one rule of the protocol, which the simulation's checks must detect. Update it when its code changes.
 *
 * @param name identifies the mutation
 * @param file a Lua file's name, or a Java file's path below the internal package
 * @param text occurs exactly once in the file, white space aside; in Java it is an expression
 * @param replacement what is evaluated in place of {@code text}
 * @param focusedRun the conditions that expose the mutation, or null to use each seed's random run
 */
public record Mutation(String name, String file, String text, String replacement, FocusedRun focusedRun) {
    /** The name of the active mutation, or an empty string. The mutated classes read it. */
    public static String activeName = "";

    Mutation(String name, String file, String text, String replacement, Fault... faults) {
        this(name, file, text, replacement, faults.length == 0 ? null : new FocusedRun(List.of(faults), false));
    }

    static List<Mutation> listAll() {
        return Stream.of(
                        AppendMutations.ALL,
                        FetchMutations.ALL,
                        FailoverMutations.ALL,
                        IncarnationMutations.ALL,
                        RedisClusterMutations.ALL,
                        LeaseMutations.ALL,
                        DispatchMutations.ALL,
                        MaintenanceMutations.ALL)
                .flatMap(List::stream)
                .toList();
    }

    static Mutation getByName(String name) {
        return listAll().stream()
                .filter(mutation -> mutation.name.equals(name))
                .findFirst()
                .orElseThrow();
    }

    boolean isInScript() {
        return file.endsWith(".lua");
    }

    @Override
    public String toString() {
        return name;
    }
}
