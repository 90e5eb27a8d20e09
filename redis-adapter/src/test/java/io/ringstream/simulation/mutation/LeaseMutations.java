package io.ringstream.simulation.mutation;

import io.ringstream.simulation.scenario.Fault;
import java.util.List;

/** The mutations of leases. */
final class LeaseMutations {
    static final List<Mutation> ALL = List.of(
            new Mutation(
                    "LEASE_ACCEPTS_STALE_TOKEN",
                    "lease.lua",
                    "requestToken == token and not isOwner or requestToken ~= token and tonumber(requestToken) < tonumber(token)",
                    "false"),
            new Mutation(
                    "LEASE_IGNORES_SESSION",
                    "session_helpers.lua",
                    "isSessionId(ownership) and readSession(ownership) or 0",
                    "0",
                    Fault.REDEPLOY_AGENT));

    private LeaseMutations() {}
}
