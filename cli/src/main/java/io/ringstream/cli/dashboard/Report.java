package io.ringstream.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.cli.console.Json;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Units;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * The result of one sample. Its health also depends on when it is read: unresponsive nodes delay the sample that would report them.
 *
 * @param timeMillis when the sample completed, by the monotonic clock
 * @param nextTimeoutMillis how long the next sample may take before the cluster counts as unresponsive
 * @param problems worst first
 * @param data the measurements and events, which are never modified
 */
record Report(long timeMillis, long nextTimeoutMillis, List<Problem> problems, JsonObject data) {
    private enum Health {
        HEALTHY,
        DEGRADED,
        UNRESPONSIVE,
        UNREACHABLE
    }

    /**
     * Returns the JSON that the page renders.
     *
     * @param pendingMillis how long the next sample has been in flight at {@code nowMillis}, or 0
     */
    byte[] encode(long nowMillis, long pendingMillis) {
        List<Problem> currentProblems = new ArrayList<>(problems);
        Health health = problems.isEmpty() ? Health.HEALTHY : Health.DEGRADED;
        if (problems.stream().anyMatch(problem -> problem.kind() == Problem.Kind.UNREACHABLE)) {
            health = Health.UNREACHABLE;
        } else if (pendingMillis > nextTimeoutMillis) {
            health = Health.UNRESPONSIVE;
            currentProblems.addFirst(new Problem(
                    Problem.Kind.UNREACHABLE,
                    "the cluster has not responded for " + Units.formatCount(pendingMillis / 1000, "second")
                            + "; nodes may be paused or unreachable"));
        }
        var json = new StringWriter();
        Json.printLine(
                new PrintWriter(json),
                new JsonObject()
                        .put("health", health)
                        .put("ageMillis", Math.max(0, nowMillis - timeMillis))
                        .put(
                                "problems",
                                currentProblems.stream().map(Problem::toJson).toList())
                        .put("data", data));
        return json.toString().getBytes(UTF_8);
    }
}
