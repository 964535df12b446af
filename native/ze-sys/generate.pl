# Splits bindgen's output (on standard input) into the lists that the crate's macros expand. Run by generate.sh.
use strict;
use warnings;

my ($wanted, $ddi, $out) = @ARGV;
sub slurp { local (@ARGV, $/) = @_; scalar <> }

sub emit {
    my ($name, @lines) = @_;
    open my $file, '>', "$out/$name.rs" or die "$out/$name.rs: $!";
    print $file "// Written by generate.sh from Intel's Level Zero headers (MIT licence). Do not edit.\n\n", map "$_\n", @lines;
}

$_ = do { local $/; <STDIN> };
s/:: std :: os :: raw :: //g;
s/\bc_uint\b/u32/g;
s/ ([:;,\]\)])/$1/g;
s/\* (mut|const)/*$1/g;
s/(\d)usize/$1/g;
s/\b_(ze_\w+(?<!_handle)_t)\b/$1/g;

my (@types, @structures, @results, %signatures);
push @types, "pub enum $1 {}" while /pub struct (_ze_\w+_handle_t)/g;
while (/pub (type (\w+) = (.*?)|const (\w+): (\w+) = \d+);/g) {
    my ($item, $alias, $target, $constant, $type) = ($1, $2, $3, $4, $5);
    next if $alias ? $alias eq $target : $constant =~ /FORCE_UINT32|_CURRENT$/;
    push @types, "pub $item;";
    push @results, "    $constant," if $constant && $type eq 'ze_result_t';
}
while (/pub struct (ze_\w+) \{ (.*?), \}/g) {
    my ($name, $fields) = ($1, $2);
    push @structures, "    $name {", (map { s/^pub //r =~ s/^(.*)/        $1,/r } split /, /, $fields), '    }';
}
$signatures{$1} = $2 =~ s/,$//r while /pub fn (\w+) \((.*?)\) ->/g;

# A function's place in the tables that the loader asks a driver to fill.
my %places;
for (slurp($ddi)) {
    while (/typedef struct _ze_(\w+)_dditable_t\s*\{(.*?)\}/gs) {
        my ($table, $slot) = ($1, 0);
        $places{"ze$_"} = "$table " . $slot++ for $2 =~ /ze_pfn(\w+)_t/g;
    }
}
my @functions = map {
    my ($name, $major, $minor) = /(\w+) (\d+)\.(\d+)/;
    "            $name [$places{$name} since $major $minor] ($signatures{$name});"
} split /\n/, slurp($wanted);

emit 'types', @types;
emit 'results', 'results! {', @results, '}';
emit 'structures', 'structures! {', @structures, '}';
emit 'functions', '/// Passes the list of functions to a macro: `name [table slot since major minor] (parameters);` for each.',
    '#[macro_export]', 'macro_rules! with_functions {', '    ($receiver:ident) => {', '        $receiver! {', @functions,
    '        }', '    };', '}';
