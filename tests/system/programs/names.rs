// Spends its time in a method in a module.
mod shop {
    pub struct Basket(pub u64);

    impl Basket {
        #[inline(never)]
        pub fn add(&mut self) {
            for i in 0..100_000_000 {
                unsafe { std::ptr::write_volatile(&mut self.0, std::ptr::read_volatile(&self.0) ^ i) }
            }
        }
    }
}

fn main() {
    let mut basket = shop::Basket(0);
    basket.add();
    std::process::exit(basket.0 as i32);
}
