package io.ringstream.internal.transport;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ScriptTest {
    private static final Pattern COMMENT_OR_STRING = Pattern.compile("--.*|'[^'\\n]*'");
    private static final Pattern IDENTIFIER = Pattern.compile("(?<![\\w.])[A-Za-z_]\\w*");
    private static final Pattern TOP_LEVEL_FUNCTION = Pattern.compile("^local function (\\w+)", Pattern.MULTILINE);
    private static final Pattern TOP_LEVEL_VARIABLES = Pattern.compile("^local (\\w+(?:, \\w+)*) =", Pattern.MULTILINE);

    /** Matches the names in a local declaration, a parameter list or a loop header. */
    private static final Pattern DECLARATION = Pattern.compile(
            "(?:\\blocal function |\\blocal |\\bfor )\\w+(?:,\\s+\\w+)*(?:\\([^)]*\\))?|\\bfunction\\([^)]*\\)");

    static List<Script> listScripts() throws IllegalAccessException {
        List<Script> scripts = new ArrayList<>();
        for (Field field : Script.class.getFields()) {
            scripts.add((Script) field.get(null));
        }
        return scripts;
    }

    @ParameterizedTest
    @MethodSource("listScripts")
    void fragmentsShareOnlyFunctionsAndConstantsThatTheirHeadersName(Script script) {
        Map<String, String> fileNamesBySymbol = new HashMap<>();
        Set<String> functions = new HashSet<>();
        List<String> violations = new ArrayList<>();
        for (String fragmentName : script.getFragmentNames()) {
            String source = Script.readSource(Script.class, fragmentName);
            String header =
                    source.lines().takeWhile(line -> line.startsWith("--")).collect(joining("\n"));
            String code = COMMENT_OR_STRING.matcher(source).replaceAll("");
            Set<String> importedSymbols = findIdentifiers(code);
            importedSymbols.removeAll(findMatchedIdentifiers(DECLARATION, 0, code));
            importedSymbols.retainAll(fileNamesBySymbol.keySet());
            for (String symbol : importedSymbols) {
                String fileName = fileNamesBySymbol.get(symbol);
                if (!functions.contains(symbol) && !symbol.matches("[A-Z0-9_]+")) {
                    violations.add(fragmentName + " uses the variable " + symbol + " of " + fileName);
                } else if (!header.contains(fileName)
                        || !findIdentifiers(header).contains(symbol)) {
                    violations.add("the header of " + fragmentName + " omits " + symbol + " of " + fileName);
                }
            }
            Set<String> definedSymbols = findMatchedIdentifiers(TOP_LEVEL_FUNCTION, 1, code);
            functions.addAll(definedSymbols);
            definedSymbols.addAll(findMatchedIdentifiers(TOP_LEVEL_VARIABLES, 1, code));
            definedSymbols.forEach(symbol -> fileNamesBySymbol.put(symbol, fragmentName + ".lua"));
        }

        assertEquals(List.of(), violations);
    }

    @Test
    void lineNumbersAreTranslatedAtFragmentBoundaries() {
        long lineCount =
                Script.readSource(Script.class, "check_incarnation").lines().count();

        String translated = Script.WRITE_CANARY.translateLineNumbers(
                "user_script:1, user_script:2, @user_script:%d, @user_script:%d"
                        .formatted(lineCount + 1, lineCount + 2));

        assertEquals(
                "user_script:1, check_incarnation.lua:1, check_incarnation.lua:" + lineCount + ", replica_state.lua:1",
                translated);
    }

    private static Set<String> findMatchedIdentifiers(Pattern pattern, int group, String code) {
        return findIdentifiers(
                pattern.matcher(code).results().map(match -> match.group(group)).collect(joining(" ")));
    }

    private static Set<String> findIdentifiers(String text) {
        return IDENTIFIER
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
