extern "C" {
    fn cudaGetDeviceCount(count: *mut i32) -> i32;
}

fn main() {
    let mut count = 0;
    assert_eq!(unsafe { cudaGetDeviceCount(&mut count) }, 0);
    assert!(count > 0);
}
