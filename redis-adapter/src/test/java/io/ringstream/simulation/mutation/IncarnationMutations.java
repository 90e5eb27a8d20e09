package io.ringstream.simulation.mutation;

import io.ringstream.simulation.scenario.Fault;
import java.util.List;

/** The mutations of the incarnation check. */
final class IncarnationMutations {
    static final List<Mutation> ALL = List.of(
            new Mutation(
                    "SCRIPTS_IGNORE_INCARNATION",
                    "check_incarnation.lua",
                    "if not isSameIncarnation then",
                    "if false then"),
            new Mutation(
                    "SCRIPTS_IGNORE_PROMOTION",
                    "check_incarnation.lua",
                    "previousReplicationId == '' or",
                    "true or",
                    Fault.ROLL_BACK_IN_PROCESS));

    private IncarnationMutations() {}
}
