package dev.zonda.conformance;

import java.util.regex.Pattern;

/** What every Windows from 10 on has. */
final class Windows {
    private static final Pattern LIBRARIES = Pattern.compile(
            "(?i)(kernel32|ntdll|msvcrt|advapi32|bcryptprimitives|ws2_32|userenv|pdh|powrprof|psapi|oleaut32|ole32|combase|shell32|api-ms-win-(core|crt)-[-\\w]+)\\.dll");

    private Windows() {}

    static boolean ships(String library) {
        return LIBRARIES.matcher(library).matches();
    }
}
