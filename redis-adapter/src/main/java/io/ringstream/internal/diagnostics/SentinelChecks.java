package io.ringstream.internal.diagnostics;

import static io.ringstream.internal.diagnostics.FindingCollector.formatCount;
import static java.util.stream.Collectors.joining;

import io.ringstream.Finding.Check;
import io.ringstream.Finding.Level;
import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.SentinelAddress;
import io.ringstream.internal.transport.lettuce.DiagnosticsClient;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Asks every Sentinel of every Sentinel node for its primary, and checks their replies. Confined to the event loop. */
final class SentinelChecks {
    private final FindingCollector findings;
    private final DiagnosticsClient client;

    SentinelChecks(FindingCollector findings, DiagnosticsClient client) {
        this.findings = findings;
        this.client = client;
    }

    /** {@code addresses} may be of any kind. {@code nodeCount} is the size of the cluster, or of the one that would be created. */
    CompletableFuture<Void> checkGroups(List<String> addresses, int nodeCount) {
        List<SentinelAddress> groups = addresses.stream()
                .map(NodeAddress::parse)
                .filter(SentinelAddress.class::isInstance)
                .map(SentinelAddress.class::cast)
                .toList();
        if (groups.isEmpty()) {
            return Futures.completedVoid();
        }
        if (nodeCount == 1) {
            findings.addWarning(
                    Check.TOPOLOGY,
                    "the only node is a Sentinel group, whose failover loses the records that its replica has not received",
                    "Use three master names or more, so that each record is on two primaries.");
        }
        return Futures.collectAll(groups.stream().map(this::checkGroup).toList())
                .thenAccept(results -> {
                    if (!results.contains(false)) {
                        findings.addIfAbsent(
                                Check.TOPOLOGY,
                                Level.OK,
                                "all Sentinels agree on the primary of " + formatCount(groups.size(), "master name"));
                    }
                });
    }

    /** The result is true if every Sentinel has named a primary. */
    private CompletableFuture<Boolean> checkGroup(SentinelAddress group) {
        if (group.sentinels().size() == 1) {
            findings.addWarning(
                    Check.TOPOLOGY,
                    group + " names one Sentinel, so its failover is not followed while that Sentinel is down",
                    "List three Sentinels or more in the address.");
        }
        return QuorumResponses.collectAll(group.sentinels(), sentinel -> client.querySentinel(sentinel, group))
                .thenApply(responses -> {
                    Level level = responses.values().isEmpty() ? Level.ERROR : Level.WARNING;
                    responses.failures().values().forEach(failure -> reportFailure(failure, level));
                    checkAgreement(group, responses.values());
                    return responses.failures().isEmpty();
                });
    }

    private void checkAgreement(SentinelAddress group, Map<Address, Address> primariesBySentinel) {
        if (Set.copyOf(primariesBySentinel.values()).size() > 1) {
            findings.addWarning(
                    Check.TOPOLOGY,
                    "the Sentinels disagree on the primary of '" + group.masterName() + "': "
                            + primariesBySentinel.entrySet().stream()
                                    .map(entry -> entry.getKey() + " reports " + entry.getValue())
                                    .sorted()
                                    .collect(joining(", ")),
                    "Unless a failover is in progress, check that the Sentinels reach each other and monitor the same servers.");
        }
    }

    private void reportFailure(RingstreamException failure, Level level) {
        String message = "the Sentinel " + failure.getMessage();
        if (message.contains("NOPERM")) {
            findings.add(
                    Check.PERMISSIONS,
                    level,
                    message,
                    "On the Sentinel, run: ACL SETUSER <user> +sentinel|get-master-addr-by-name");
        } else if (NodeException.hasKind(failure, Kind.DENIED) && !message.contains("TLS")) {
            findings.add(
                    Check.PERMISSIONS,
                    level,
                    // The failure's own advice, to put a password into the address, applies only to data nodes.
                    message.split(";", 2)[0],
                    "Set Sentinel's own credentials: RINGSTREAM_SENTINEL_USER and RINGSTREAM_SENTINEL_PASSWORD, or sentinelCredentials in Java.");
        } else if (NodeException.hasKind(failure, Kind.UNSUITABLE)) {
            findings.add(Check.TOPOLOGY, level, message, "Correct the master name, or make that Sentinel monitor it.");
        } else {
            findings.add(
                    Check.REACHABILITY,
                    level,
                    message,
                    "Start the Sentinel, or check its address, its TLS settings and the firewall.");
        }
    }
}
