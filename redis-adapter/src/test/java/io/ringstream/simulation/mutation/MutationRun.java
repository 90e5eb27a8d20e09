package io.ringstream.simulation.mutation;

import io.ringstream.simulation.node.Lua;
import io.ringstream.simulation.scenario.FocusedRun;
import io.ringstream.simulation.scenario.SimulationRun;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;

/** Runs one seed with a mutation, and returns the violation message or null. It is loaded with the mutated classes. */
public final class MutationRun implements BiFunction<String, Long, String> {

    /** A prefix for a mutation's name that selects the control run: the same seed and faults on unmodified code. */
    static final String CONTROL_PREFIX = "control:";

    private record ControlKey(long seed, FocusedRun focusedRun) {}

    private final Lua unmodifiedLua = new Lua();
    private final Map<Mutation, Lua> mutatedLuas = new HashMap<>();

    /** Runs are deterministic, so mutations that the same seed and faults detect share one control run. */
    private final Set<ControlKey> passedControls = new HashSet<>();

    @Override
    public String apply(String name, Long seed) {
        Mutation mutation = Mutation.getByName(name.replace(CONTROL_PREFIX, ""));
        try {
            if (name.startsWith(CONTROL_PREFIX)) {
                runControl(new ControlKey(seed, mutation.focusedRun()));
            } else {
                Mutation.activeName = mutation.name();
                runSeed(seed, getLua(mutation), mutation.focusedRun());
            }
            return null;
        } catch (AssertionError violation) {
            return violation.getMessage();
        }
    }

    private void runControl(ControlKey control) {
        if (!passedControls.contains(control)) {
            Mutation.activeName = "";
            runSeed(control.seed(), unmodifiedLua, control.focusedRun());
            passedControls.add(control);
        }
    }

    private Lua getLua(Mutation mutation) {
        if (!mutation.isInScript()) {
            return unmodifiedLua;
        }
        return mutatedLuas.computeIfAbsent(
                mutation, _ -> new Lua((script, source) -> MutationCompiler.mutateScript(mutation, script, source)));
    }

    private static void runSeed(long seed, Lua lua, FocusedRun focusedRun) {
        if (focusedRun == null) {
            new SimulationRun(seed, lua, null).run();
        } else {
            focusedRun.runSeed(seed, lua);
        }
    }
}
