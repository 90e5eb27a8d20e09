package io.ringstream.internal.transport;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.metadata.NodeState;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeAddressTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://A:7000#5460                                   | a:7000#5460
            [::1]:7000#0                                          | [::1]:7000#0
            redis-sentinel://b:26380,a#m0                         | redis-sentinel://a:26379+b:26380#m0
            REDISS-SENTINEL://user:p#w@a:1, b:2/3#My-Master       | redis-sentinel://a:1+b:2/3#My-Master
            redis-sentinel://[::1]#7                              | redis-sentinel://[::1]:26379#7
            redis-sentinel://a:1,b:1#m0,redis-sentinel://a:1#m1,c | redis-sentinel://a:1+b:1#m0 redis-sentinel://a:1#m1 c:6379
            """)
    void storedFormIsCanonicalAndParsesBack(String uris, String expected) {
        List<NodeAddress> addresses =
                RedisUri.parseAll(uris).stream().map(RedisUri::address).toList();

        assertEquals(expected, addresses.stream().map(NodeAddress::toString).collect(joining(" ")));
        for (NodeAddress address : addresses) {
            assertEquals(address, NodeAddress.parse(address.toString()));
            assertEquals(address, RedisUri.parse(address.toString()).address());
            assertEquals(address instanceof ShardAddress, NodeState.isShardAddress(address.toString()));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis-sentinel://:hunter2@a:1,b:1                   | has no master name
            redis-sentinel://:hunter2@a:1,redis-sentinel://b#m  | has no master name
            redis-sentinel://:hunter2@a:x#m                     | has an invalid Sentinel
            redis://:hunter2@a:1#16384                          | has a port
            redis://a:1#hunter2                                 | has a port
            """)
    void invalidAddressIsRejectedWithoutQuotingIt(String uris, String expectedProblem) {
        String message = assertThrows(IllegalArgumentException.class, () -> RedisUri.parseAll(uris))
                .getMessage();

        assertTrue(message.contains(expectedProblem) && !message.contains("hunter2"), message);
    }
}
