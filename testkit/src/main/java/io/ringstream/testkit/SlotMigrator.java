package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/** Moves hash slots and their keys between the primaries of a {@link RedisCluster}. */
final class SlotMigrator {
    private static final int SLOTS_PER_BATCH = 32;
    private static final String KEYS_PER_MIGRATE = "10";
    private static final String MIGRATE_TIMEOUT_MILLIS = "10000";
    private static final int REBALANCE_TIMEOUT_SECONDS = 300;

    private final ServerFactory factory;
    private final ClusterMembers members;

    SlotMigrator(ServerFactory factory, ClusterMembers members) {
        this.factory = factory;
        this.members = members;
    }

    /** Marks {@code slots} as importing on {@code target} and as migrating on {@code source}. */
    void beginClassicMigration(List<Integer> slots, RedisServer source, RedisServer target) {
        setSlots(target, slots, "IMPORTING", source);
        setSlots(source, slots, "MIGRATING", target);
    }

    /** Runs the steps of {@code redis-cli --cluster reshard}, pipelined over batches of slots. */
    void migrateClassic(BitSet slots, RedisServer source, RedisServer target) {
        for (List<Integer> batch : slots.stream()
                .boxed()
                .gather(Gatherers.windowFixed(SLOTS_PER_BATCH))
                .toList()) {
            beginClassicMigration(batch, source, target);
            List<List<String>> keyCounts = source.callPipelined(batch.stream()
                    .map(slot -> List.of("CLUSTER", "COUNTKEYSINSLOT", slot.toString()))
                    .toList());
            for (int i = 0; i < batch.size(); i++) {
                if (!keyCounts.get(i).getFirst().equals("0")) {
                    migrateKeys(batch.get(i), source, target);
                }
            }
            setSlots(target, batch, "NODE", target);
            setSlots(source, batch, "NODE", target);
        }
    }

    boolean supportsAtomicMigration(RedisServer server) {
        return hasSubcommand(server, "migration") || hasSubcommand(server, "migrateslots");
    }

    /** Redis starts an atomic migration on the target, and Valkey on the source. */
    void migrateAtomically(BitSet slots, RedisServer source, RedisServer target) {
        List<String> ranges = new ArrayList<>();
        for (int first = slots.nextSetBit(0); first >= 0; first = slots.nextSetBit(slots.nextClearBit(first))) {
            ranges.addAll(List.of(Integer.toString(first), Integer.toString(slots.nextClearBit(first) - 1)));
        }
        String targetId = members.getNodeId(target);
        if (hasSubcommand(target, "migration")) {
            target.call(concatenate(List.of("CLUSTER", "MIGRATION", "IMPORT"), ranges, List.of()));
        } else {
            source.call(
                    concatenate(List.of("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE"), ranges, List.of("NODE", targetId)));
        }
        Polling.waitUntil(
                source + " has migrated the slot ranges " + ranges + " to " + target,
                () -> !ClusterView.fetchFrom(source)
                        .getMember(members.getNodeId(source))
                        .slots()
                        .intersects(slots));
    }

    /** Returns {@code redis-cli} or {@code valkey-cli} from the directory of the server executable. */
    Optional<Path> findCli() {
        return Stream.of("redis-cli", "valkey-cli")
                .map(factory.getBinary()::resolveSibling)
                .filter(Files::isExecutable)
                .findFirst();
    }

    void runRebalance(Path cli, RedisServer seed, Map<ReplicationGroup, Double> weights) {
        List<String> command = new ArrayList<>(List.of(cli.toString()));
        ServerFactory.TlsFiles tlsFiles = factory.getTlsFiles();
        if (tlsFiles != null) {
            command.addAll(
                    List.of("--tls", "--cacert", tlsFiles.authorityCertificate().toString()));
            command.addAll(List.of(
                    "--cert",
                    tlsFiles.certificate().toString(),
                    "--key",
                    tlsFiles.key().toString()));
        }
        command.addAll(List.of("--cluster", "rebalance", ReservedPort.HOST + ":" + factory.getAnnouncedPort(seed)));
        command.addAll(List.of("--cluster-use-empty-masters", "--cluster-threshold", "0.001", "--cluster-yes"));
        if (!weights.isEmpty()) {
            command.add("--cluster-weight");
            weights.forEach((shard, weight) -> command.add(members.getNodeId(shard.getPrimary()) + "=" + weight));
        }
        Path logFile = seed.folder().resolve("rebalance.log");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(logFile.toFile());
        if (factory.getPassword() != null) {
            builder.environment().put("REDISCLI_AUTH", factory.getPassword());
        }
        try {
            Process process = builder.start();
            try {
                if (!process.waitFor(REBALANCE_TIMEOUT_SECONDS, TimeUnit.SECONDS) || process.exitValue() != 0) {
                    // The program prints one # per slot.
                    throw new IllegalStateException(cli + " --cluster rebalance failed or took more than "
                            + REBALANCE_TIMEOUT_SECONDS + " s:\n"
                            + new String(Files.readAllBytes(logFile), UTF_8).replace("#", ""));
                }
            } finally {
                process.destroyForcibly();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while running " + cli, e);
        }
    }

    private void migrateKeys(int slot, RedisServer source, RedisServer target) {
        String targetPort = Integer.toString(factory.getAnnouncedPort(target));
        List<String> prefix = List.of("MIGRATE", ReservedPort.HOST, targetPort, "", "0", MIGRATE_TIMEOUT_MILLIS);
        String password = factory.getPassword();
        List<String> arguments = password == null ? List.of("KEYS") : List.of("AUTH", password, "KEYS");
        while (true) {
            List<String> keys =
                    source.callForList("CLUSTER", "GETKEYSINSLOT", Integer.toString(slot), KEYS_PER_MIGRATE);
            if (keys.isEmpty()) {
                return;
            }
            if (keys.stream().anyMatch(key -> key.contains("\uFFFD"))) {
                throw new IllegalStateException("Slot " + slot + " has a key that is not valid UTF-8");
            }
            source.call(concatenate(prefix, arguments, keys));
        }
    }

    private void setSlots(RedisServer server, List<Integer> slots, String state, RedisServer peer) {
        String peerId = members.getNodeId(peer);
        server.callPipelined(slots.stream()
                .map(slot -> List.of("CLUSTER", "SETSLOT", slot.toString(), state, peerId))
                .toList());
    }

    private static boolean hasSubcommand(RedisServer server, String subcommand) {
        return !server.call("COMMAND", "INFO", "cluster|" + subcommand).isEmpty();
    }

    private static String[] concatenate(List<String> first, List<String> second, List<String> third) {
        return Stream.of(first, second, third).flatMap(List::stream).toArray(String[]::new);
    }
}
