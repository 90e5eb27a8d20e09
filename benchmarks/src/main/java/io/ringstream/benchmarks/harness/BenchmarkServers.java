package io.ringstream.benchmarks.harness;

import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import java.util.stream.Stream;

/** Redis server processes without persistence, and their INFO statistics. */
public final class BenchmarkServers implements AutoCloseable {
    private final List<RedisServer> servers;

    /**
     * Starts the servers.
     *
     * @param serverCount the number of processes
     */
    public BenchmarkServers(int serverCount) {
        servers = Stream.generate(() -> RedisServer.start()).limit(serverCount).toList();
    }

    /** {@return the servers, in start order} */
    public List<RedisServer> getServers() {
        return servers;
    }

    /** {@return the servers' URIs, separated by commas} */
    public String getUris() {
        return String.join(",", servers.stream().map(RedisServer::uri).toList());
    }

    /** {@return a new client with default settings, which the caller closes} */
    public Ringstream connect() {
        return Ringstream.connect(getUris());
    }

    /** Flushes the servers and runs a garbage collection, so that a trial does not affect the next one. */
    public void reset() {
        servers.forEach(server -> server.call("FLUSHALL", "SYNC"));
        System.gc();
    }

    /** {@return the total memory allocated by the servers, excluding client buffers} */
    public double fetchUsedMemoryBytes() {
        return servers.stream()
                .map(server -> server.call("INFO", "memory"))
                .mapToDouble(info -> parseInfoNumber(info, "used_memory") - parseInfoNumber(info, "mem_clients_normal"))
                .sum();
    }

    /** {@return each server's cumulative user and system CPU time} */
    public double[] fetchCpuSeconds() {
        return servers.stream()
                .map(server -> server.call("INFO", "cpu"))
                .mapToDouble(info -> parseInfoNumber(info, "used_cpu_sys") + parseInfoNumber(info, "used_cpu_user"))
                .toArray();
    }

    /** {@return each server's cumulative socket read count, which is one per round trip, even for a pipeline} */
    public double[] fetchSocketReadCounts() {
        return servers.stream()
                .mapToDouble(server -> parseInfoNumber(server.call("INFO", "stats"), "total_reads_processed"))
                .toArray();
    }

    /** {@return the core count and the Java and Redis versions, for a report's header} */
    public String describeEnvironment() {
        return Runtime.getRuntime().availableProcessors() + " cores, Java " + Runtime.version() + ", Redis "
                + parseInfoField(servers.getFirst().call("INFO", "server"), "redis_version");
    }

    @Override
    public void close() {
        servers.forEach(RedisServer::close);
    }

    private static double parseInfoNumber(String info, String fieldName) {
        return Double.parseDouble(parseInfoField(info, fieldName));
    }

    private static String parseInfoField(String info, String fieldName) {
        return info.lines()
                .filter(line -> line.startsWith(fieldName + ":"))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("INFO has no field " + fieldName))
                .substring(fieldName.length() + 1);
    }
}
