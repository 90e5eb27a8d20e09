package io.ringstream.cli.admin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import org.junit.jupiter.api.Test;

class UpgradeCommandTest extends ClusterTestBase {
    @Test
    void newClusterNeedsNoUpgrade() {
        publishRecords("orders", 1);

        assertEquals(parseJson("{\"previousFormat\":2,\"format\":2,\"dryRun\":false}"), runJson("upgrade"));
    }

    @Test
    void upgradeFromFormat1RequiresConfirmation() {
        publishRecords("orders", 10);
        // The version is the state's first field: tag 8, and then its value.
        servers.forEach(
                server -> server.call("EVAL", """
                redis.call('HSET', KEYS[1], 'chosen', '\\8\\1' .. string.sub(redis.call('HGET', KEYS[1], 'chosen'), 3))
                redis.call('SET', KEYS[2], string.sub(redis.call('GET', KEYS[2]), 4))""", "2", "ringstream:ringstream:state", "ringstream:ringstream:node"));

        CommandResult dryRun = runCommand("upgrade --dry-run --json");
        assertEquals(1, parseJson(assertSucceeds(dryRun)).get("format").asInt());
        assertTrue(dryRun.err().contains("On the cluster at " + servers.get(0).address()), dryRun.err());
        assertEquals(1, runCommand("upgrade").status());

        assertEquals(parseJson("{\"previousFormat\":1,\"format\":2,\"dryRun\":false}"), runJson("upgrade --yes"));
        assertEquals(10, runJson("streams describe orders").get("records").asInt());
    }
}
