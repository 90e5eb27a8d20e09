package io.ringstream.benchmarks.workloads;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.Ringstream;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RingstreamDriver;
import io.ringstream.cli.bench.ThroughputMeter;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * A client in a child JVM. It reads one command per line, prints one reply line for each, and exits at end of input.
 *
 * <ul>
 *   <li>{@code round STREAM RECORDS} writes and reads a stream, deletes it, and replies with both rates;
 *   <li>{@code write STREAM RECORDS FIRST_INDEX STRIDE} writes one producer's subset of a stream's records.
 * </ul>
 */
public final class WorkloadWorker {
    private WorkloadWorker() {}

    /** Connects to {@code uris}, and executes commands until the end of input. */
    public static void main(String[] uris) throws IOException, InterruptedException {
        var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (Ringstream cluster = Ringstream.connect(uris)) {
            for (String line; (line = commands.readLine()) != null; ) {
                String[] arguments = line.split(" ", -1);
                RingstreamDriver driver = RoundContext.createStandardDriver(cluster, arguments[1]);
                int recordCount = Integer.parseInt(arguments[2]);
                if (arguments[0].equals("round")) {
                    System.out.println(runRound(driver, recordCount));
                } else {
                    driver.writeRecords(Integer.parseInt(arguments[3]), Integer.parseInt(arguments[4]), recordCount);
                    System.out.println("written");
                }
            }
        }
    }

    private static String runRound(BenchmarkDriver driver, int recordCount) throws InterruptedException {
        try (driver) {
            return ThroughputMeter.measureWriteRate(driver, recordCount) + " "
                    + ThroughputMeter.measureReadRate(driver, recordCount);
        }
    }
}
