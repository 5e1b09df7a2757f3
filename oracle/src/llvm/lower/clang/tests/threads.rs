use super::*;

fn four<'a>(target: &'a str, body: &'a str) -> Shader<'a> {
    let globals = "@shared = addrspace(3) global [4 x i32] zeroinitializer";
    Shader { threads: 4, globals, ..shader(target, body) }
}

#[test]
fn a_barrier_orders_the_memory_in_its_name() {
    let memories = [
        "getelementptr i32, ptr addrspace(3) @shared, i32 AT",
        "call ptr addrspace(3) @.resource.getpointer.p3(WORDS %out, i32 AT)",
    ];
    for (barrier, orders) in [
        ("group.memory.barrier.with.group.sync", [true, false]),
        ("device.memory.barrier.with.group.sync", [false, true]),
        ("all.memory.barrier.with.group.sync", [true, true]),
        ("all.memory.barrier", [false, false]),
    ] {
        for (memory, is_ordered) in memories.into_iter().zip(orders) {
            let body = format!(
                "%n = add i32 %i, 4; %mine = {}; store i32 %n, ptr addrspace(3) %mine; call void @.{barrier}()
                 %j = xor i32 %i, 1; %theirs = {}; %v = load i32, ptr addrspace(3) %theirs; put %n %v",
                memory.replace("AT", "%i"),
                memory.replace("AT", "%j")
            );
            for target in TARGETS {
                let race = four(target, &body).run(&pipeline(8, &[])).unwrap().race;
                assert_eq!(race.is_none(), is_ordered, "{body}");
            }
        }
    }
}

#[test]
fn an_atomic_shows_the_order_only_if_its_result_is_read() {
    let add = "%p = call ptr @.resource.getpointer(WORDS %out, i32 4); %old = call i32 @.interlocked.add(ptr %p, i32 2)";
    for target in TARGETS {
        assert!(four(target, add).gives(&[], &[0, 0, 0, 0, 8]).latitude.is_none());
        let read = four(target, &format!("{add}; put %i %old")).gives(&[], &[0, 2, 4, 6, 8]);
        assert!(read.latitude.scheduling && read.race.is_none());
    }
}

#[test]
fn wave_operations() {
    for (call, expected) in [
        ("wave.reduce.sum(i32 %x)", [2; 4]),
        ("wave.reduce.max(i32 %x)", [2; 4]),
        ("wave.reduce.umax(i32 %x)", [u32::MAX; 4]),
        ("wave.reduce.xor(i32 %x)", [!3; 4]),
        ("wave.product(i32 2)", [16; 4]),
        ("wave.prefix.sum(i32 %i)", [0, 0, 1, 3]),
        ("wave.prefix.product(i32 3)", [1, 3, 9, 27]),
        ("wave.active.countbits(i1 %odd)", [2; 4]),
        ("wave.readlane(i32 %x, i32 3)", [2; 4]),
        ("quad.read.across.x(i32 %i)", [1, 0, 3, 2]),
        ("quad.read.across.y(i32 %i)", [2, 3, 0, 1]),
        ("quad.read.across.diagonal(i32 %i)", [3, 2, 1, 0]),
        ("thread.id(i32 0)", [0, 1, 2, 3]),
    ] {
        let body = format!(
            "%x = sub i32 %i, 1; %odd = trunc i32 %i to i1; %r = call i32 @.{call}; put %i %r"
        );
        for target in TARGETS {
            four(target, &body).gives(&[], &expected);
        }
    }
}
