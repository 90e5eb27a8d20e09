package io.ringstream.benchmarks.comparison;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ComparisonMainTest {
    /** Each trial verifies its records, so this fails if a client library upgrade breaks that library's driver. */
    @Test
    void reportsEveryRedisClientInTableAndChart(@TempDir Path directory) throws Exception {
        Path chartFile = directory.resolve("chart.svg");
        var out = new StringWriter();

        int exitCode = ComparisonMain.execute(
                new PrintWriter(out),
                "write",
                "read",
                "--only=ringstream,jedis,lettuce,spring",
                "--scale=0.001",
                "--rounds=1",
                "--chart=" + chartFile);

        assertEquals(0, exitCode);
        assertTrue(out.toString().contains("| Handled and committed, records/s | Spring Data Redis | 1 |"));
        var svg = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(chartFile.toFile());
        assertEquals(2 * 4, svg.getElementsByTagName("path").getLength());
    }
}
