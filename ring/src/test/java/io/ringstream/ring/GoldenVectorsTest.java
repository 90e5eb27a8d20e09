package io.ringstream.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Stored data depends on these values. They come from independent implementations, so a failure means that the code is
 * wrong and the expected value must not be changed.
 */
class GoldenVectorsTest {
    private static String toHex(long value) {
        return HexFormat.of().toHexDigits(value);
    }

    @ParameterizedTest
    @CsvFileSource(resources = "hashes.csv")
    void stringAndByteHashesMatchVectors(String text, int repeatCount, String expectedHash, int expectedPartition) {
        String key = text.repeat(repeatCount);
        assertEquals(expectedHash, toHex(KeyHash.of(key)));
        assertEquals(expectedHash, toHex(KeyHash.of(key.getBytes(UTF_8))));
        assertEquals(expectedPartition, KeyHash.partition(KeyHash.of(key), 64));
    }

    @ParameterizedTest
    @CsvSource({
        "0, c77b3abb6f87acd9",
        "1, 2fbc593564db792e",
        "-1, 5111c7e47d784413",
        "9223372036854775807, a233cf376558df46"
    })
    void longHashesMatchVectors(long key, String expectedHash) {
        assertEquals(expectedHash, toHex(KeyHash.of(key)));
    }

    @ParameterizedTest
    @CsvFileSource(resources = "tables.csv")
    void tableChecksumsMatchVectors(
            String nodeSpecs, int partitionCount, int replicationFactor, long seed, String expectedChecksum) {
        List<Node> nodes = Arrays.stream(nodeSpecs.split(" "))
                .map(node -> node.split("/", -1))
                .map(parts -> new Node(parts[0], Integer.parseInt(parts[1]), parts[2]))
                .toList();
        assertEquals(
                expectedChecksum,
                toHex(PartitionTable.build(nodes, partitionCount, replicationFactor, seed)
                        .checksum()));
    }

    @ParameterizedTest
    @CsvSource({"a, node2", "abc, node1", "1234, node2", "order-42, node4", "customer-42, node5", "müşteri-42, node4"})
    void boundedLookupsMatchVectors(String key, String node) {
        assertEquals(
                node,
                Strategy.BOUNDED.place(TestNodes.createNodes(5)).nodeFor(key).id());
    }
}
